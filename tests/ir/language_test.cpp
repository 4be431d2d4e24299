// What each construct means, on the interpreter and on the JIT.

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

TEST(Scalars, IntegersWrapAndTruncate) {
  expect_outcome("|a: vec[i32], b: vec[i32]| map(zip(a, b), |x| {x.$0 / x.$1, x.$0 % x.$1, x.$0 * x.$1})",
                 {"[7, -7, -2147483648]", "[-2, 2, -1]"},
                 "[{-3, 1, -14}, {-3, -1, -14}, {-2147483648, 0, -2147483648}]");
  expect_outcome("|x: i8| {x + 100c, -x, abs(x), x << 9c, x >> 1c, u8(x) >> u8(1), !x}", {"-128c"},
                 "{-28, -128, -128, 0, -64, 64, 127}");
}

TEST(Scalars, AZeroDivisorIsAnErrorOnlyWhereItRuns) {
  expect_outcome("|xs: vec[i32]| map(xs, |x| if(x == 0, -1, 10 / x))", {"[5, 0, 2]"}, "[2, -1, 5]");
  expect_outcome("|xs: vec[i32]| map(xs, |x| x != 0 && 10 / x > 2)", {"[5, 0, 2]"}, "[false, false, true]");
  expect_outcome("|xs: vec[i32]| map(xs, |x| x == 0 || 10 % x == 0)", {"[5, 0, 3]"}, "[true, true, false]");
  expect_outcome("|xs: vec[i32]| map(xs, |x| 10 / x)", {"[5, 1, 0, 0]"},
                 "error: divide: an integer is divided by zero (at element 2)");
  expect_outcome("|x: i32| select(x == 0, 0, 1 / x)", {"0"}, "error: divide: an integer is divided by zero");
}

TEST(Scalars, FloatsSaturateToIntegers) {
  expect_outcome("|xs: vec[f64]| map(xs, |x| {i32(x), u8(x), i64(f32(x)), bool(x)})",
                 {"[nan, 1e30, -1e30, -1.9, 0.0]"},
                 "[{0, 0, 0, true}, {2147483647, 255, 9223372036854775807, true}, "
                 "{-2147483648, 0, -9223372036854775808, true}, {-1, 0, -1, true}, {0, 0, 0, false}]");
}

TEST(Scalars, MinAndMaxPropagateNanAndOrderZeros) {
  expect_outcome("|xs: vec[f64]| map(xs, |x| {min(x, 0.0), max(-0.0, x)})", {"[nan, -0.0, 0.0]"},
                 "[{nan, nan}, {-0, -0}, {0, 0}]");
  expect_outcome(
      "|xs: vec[f32]| {result(for(xs, merger[f32, min], |b, i, x| merge(b, x))), result(merger[f32, max])}",
      {"result(appender[f32])"}, "{inf, -inf}");
}

TEST(Scalars, NothingIsContractedToFma) {
  expect_outcome("|xs: vec[f64]| map(xs, |x| x * 10.0 - 1.0)", {"[0.1]"}, "[0]");
}

TEST(Control, IterateRunsOnceAtLeastAndEachLaneToItsOwnEnd) {
  expect_outcome(R"(|xs: vec[i64]| map(xs, |x| iterate({x, 0}, |s|
                      let next = if(s.$0 % 2L == 0L, s.$0 / 2L, 3L * s.$0 + 1L);
                      {{next, s.$1 + 1}, next != 1L}).$1))",
                 {"[1L, 2L, 27L, 6L]"}, "[3, 1, 111, 8]");
}

TEST(Control, IterateMayHoldParallelLoopsAndBuilders) {
  expect_outcome("|xs: vec[i32]| iterate(xs, |v| let w = map(v, |x| x * 2); {w, sum(w) < 40})", {"[1, 2]"},
                 "[16, 32]");
  expect_outcome(
      "|n: i32| result(iterate({appender[i32], 0}, |s| {{merge(s.$0, s.$1), s.$1 + 1}, s.$1 < n}).$0)", {"3"},
      "[0, 1, 2, 3]");
}

TEST(Control, ACheckIsNeverDropped) {
  const std::string checked =
      R"(map(xs, |x| check(x >= 0, x, out_of_range, "sign", "{0} at {position} is below {1}", x, 0)))";
  expect_outcome("|xs: vec[i32]| len(" + checked + ")", {"[1, -2, -3]"}, "error: sign: -2 at 1 is below 0");
  expect_outcome("|xs: vec[i32]| map(" + checked + ", |x| 1)", {"[1, -2]"},
                 "error: sign: -2 at 1 is below 0");
  expect_outcome("|xs: vec[i32]| let unused = " + checked + "; 1", {"[-1]"},
                 "error: sign: -1 at 0 is below 0");
}

TEST(Control, ACheckGuardsAnInnerLoopInBothRunsOfAScan) {
  expect_outcome(R"(|v: vec[i64]| result(for(v, scanner[i64, +], |b, i, x|
                      let n = check(x < 100L, x, invalid_value, "limit", "too long");
                      merge(b, sum(map(rangeiter(0L, n, 1L), |j| j * j % 7L))))))",
                 {"[1L, 1000000000000000L]"}, "error: limit: too long (at element 1)");
}

TEST(Vectors, LookupsAndSlicesAreChecked) {
  expect_outcome("|v: vec[i32], at: vec[i64]| map(at, |i| lookup(v, i))", {"[5, 6]", "[1L, 0L, 2L, -1L]"},
                 "error: lookup: index 2 is outside a vector of length 2 (at element 2)");
  expect_outcome("|v: vec[i32]| result(for(v, appender[i32], |b, i, x| merge(b, lookup(v, i + 1L))))",
                 {"[5, 6, 7]"}, "error: lookup: index 3 is outside a vector of length 3 (at element 2)");
  expect_outcome("|v: vec[i32], at: vec[i64]| map(at, |i| if(i < len(v), lookup(v, i), 0))",
                 {"[5, 6]", "[1L, 4611686018427387904L]"}, "[6, 0]");
  expect_outcome("|v: vec[i32]| {slice(v, 1L, 9L), slice(v, 3L, 1L)}", {"[1, 2, 3]"}, "{[2, 3], []}");
  expect_outcome("|v: vec[vec[i32]]| map(v, |r| slice(r, 2L, 1L))", {"[[1, 2, 3], [4]]"},
                 "error: slice: start 2 and size 1 do not suit a vector of length 1 (at element 1)");
}

TEST(Vectors, ZipNeedsOneLength) {
  expect_outcome("|a: vec[i32], b: vec[f32]| zip(a, b)", {"[1, 2]", "[0.5f, 1.5f]"}, "[{1, 0.5}, {2, 1.5}]");
  expect_outcome("|a: vec[i32], b: vec[i32]| map(zip(a, b), |x| x.$0)", {"[1, 2]", "[1]"},
                 "error: zip: the lengths 2 and 1 differ");
}

TEST(Vectors, SegmentsCheckTheirOffsets) {
  const std::string sums = "|o: vec[i32], v: vec[i32]| map(segments(o, v), |row| sum(row))";
  expect_outcome(sums, {"[1, 1, 3, 4]", "[1, 2, 3, 4, 5]"}, "[0, 5, 4]");
  expect_outcome(
      sums, {"[0, 2, 1]", "[1, 2]"},
      "error: segments: offset 1 follows 2; offsets must never fall, and lie within 0..2 (at element 2)");
  expect_outcome(
      sums, {"[0, 3]", "[1, 2]"},
      "error: segments: offset 3 follows 0; offsets must never fall, and lie within 0..2 (at element 1)");
  expect_outcome(sums, {"result(appender[i32])", "[1]"},
                 "error: segments: there are no offsets; even no segments take one");
}

TEST(Vectors, RangesStepEitherWay) {
  const std::string range = "|a: i64, b: i64, step: i64| map(rangeiter(a, b, step), |x| x)";
  expect_outcome(range, {"1L", "8L", "3L"}, "[1, 4, 7]");
  expect_outcome(range, {"3L", "-2L", "-2L"}, "[3, 1, -1]");
  expect_outcome(range, {"3L", "1L", "1L"}, "[]");
  expect_outcome(range, {"-9223372036854775808L", "9223372036854775807L", "9223372036854775807L"},
                 "[-9223372036854775808, -1, 9223372036854775806]");
  expect_outcome(range, {"0L", "1L", "0L"}, "error: rangeiter: cannot step from 0 to 1 by 0");
}

TEST(Vectors, SortIsStableWithinEachSegment) {
  expect_outcome("|v: vec[vec[{i32, i32}]]| map(v, |row| sort(row, |a, b| a.$0 - b.$0))",
                 {"[[{2, 0}, {1, 1}, {2, 2}, {1, 3}, {0, 4}], result(appender[{i32, i32}]), [{7, 7}]]"},
                 "[[{0, 4}, {1, 1}, {1, 3}, {2, 0}, {2, 2}], [], [{7, 7}]]");
  expect_outcome("|v: vec[vec[i32]]| sort(v, |a, b| i32(len(a) - len(b)))", {"[[1, 2], [3], [4, 5], [6]]"},
                 "[[3], [6], [1, 2], [4, 5]]");
}

TEST(Dictionaries, ListKeysAsFirstSeen) {
  const std::string counts = "result(for(xs, dictmerger[f64, i32, +], |b, i, x| merge(b, {x, 1})))";
  expect_outcome("|xs: vec[f64]| " + counts, {"[2.0, nan, -0.0, -nan, 0.0, 2.0]"},
                 "[{2, 2}, {nan, 2}, {-0, 2}]");
  expect_outcome(
      "|xs: vec[f64]| let d = " + counts + "; {len(d), find(d, 3.0), keyexists(d, 1.0), lookup(d, 2.0)}",
      {"[2.0, 3.0, 2.0]"}, "{2, 1, false, 2}");
  expect_outcome("|xs: vec[f64]| lookup(" + counts + ", 4.5)", {"[2.0]"},
                 "error: lookup: the dictionary has no key 4.5");
}

TEST(Dictionaries, OneFromTheInterpreterIsProbedByTheJit) {
  const auto made_of = [](const std::string& key, const std::string& keys) {
    return "result(for(" + keys + ", dictmerger[" + key + ", i64, min], |b, i, x| merge(b, {x, i})))";
  };
  expect_outcome("|d: dict[{i8, f32, i16}, i64], keys: vec[{i8, f32, i16}]| map(keys, |k| find(d, k))",
                 {made_of("{i8, f32, i16}", "[{-1c, -0.0f, -2si}, {2c, f32(nan), 3si}]"),
                  "[{2c, f32(-nan), 3si}, {-1c, 0.0f, -2si}, {-1c, 0.0f, 2si}]"},
                 "[1, 0, -1]");
  expect_outcome("|d: dict[{i64, i64}, i64]| {find(d, {3L, 4L}), find(d, {4L, 3L})}",
                 {made_of("{i64, i64}", "[{1L, 2L}, {3L, 4L}]")}, "{1, -1}");
}

/// Expects the same from a builder in a parallel loop, resumed across two, and inside a loop's body.
void expect_builder(const std::string& builder, const std::string& merged, const std::string& expected) {
  const std::string body = ", |b, i, x| merge(b, " + merged + "))";
  expect_outcome("|xs: vec[i64]| result(for(xs, " + builder + body + ")", {"[3L, 1L, 4L, 1L, 5L]"}, expected);
  expect_outcome("|xs: vec[i64], ys: vec[i64], x: i64| result(for(ys, merge(for(xs, " + builder + body +
                     ", " + merged + ")" + body + ")",
                 {"[3L, 1L]", "[1L, 5L]", "4L"}, expected);
  expect_outcome("|rows: vec[vec[i64]]| map(rows, |xs| result(for(xs, " + builder + body + "))",
                 {"[[3L, 1L, 4L, 1L, 5L], [3L, 1L, 4L, 1L, 5L]]"}, "[" + expected + ", " + expected + "]");
}

TEST(Builders, Append) {
  expect_builder("appender[{i64, vec[i64]}]", "{x, [-x]}",
                 "[{3, [-3]}, {1, [-1]}, {4, [-4]}, {1, [-1]}, {5, [-5]}]");
}
TEST(Builders, Reduce) { expect_builder("merger[{i64, f32}, *]({2L, 1.0f})", "{x, 0.5f}", "{120, 0.03125}"); }
TEST(Builders, Scan) { expect_builder("scanner[i64, max]", "x", "[3, 3, 4, 4, 5]"); }
TEST(Builders, Indexed) {
  expect_builder("vecmerger[i64, +]([100L, 200L, 300L])", "{x % 2L, x}", "[104, 210, 300]");
}
TEST(Builders, Hashed) {
  expect_builder("dictmerger[bool, i64, +]", "{x < 4L, x}", "[{true, 5}, {false, 9}]");
}
TEST(Builders, Partition) {
  expect_builder("partitioner[i64](3L)", "{x % 2L, x}", "[[4], [3, 1, 1, 5], []]");
}

TEST(Builders, PositionsAreChecked) {
  expect_outcome("|xs: vec[i64]| result(for(xs, vecmerger[i32, +]([0]), |b, i, x| merge(b, {x, 1})))",
                 {"[0L, 1L]"}, "error: vecmerger: index 1 is outside a result of length 1 (at element 1)");
  expect_outcome("|xs: vec[i64]| result(for(xs, partitioner[i32](2L), |b, i, x| merge(b, {x, 1})))",
                 {"[0L, -1L]"},
                 "error: partitioner: index -1 is outside a result of length 2 (at element 1)");
  expect_outcome("|n: i64| result(partitioner[i32](n))", {"-1L"},
                 "error: partitioner: cannot make -1 groups");
}

TEST(Builders, MergesInBothBranchesKeepTheirOrder) {
  expect_outcome(
      "|xs: vec[i32]| result(for(xs, appender[i32], |b, i, x| if(x > 2, merge(b, x), if(x > 0, merge(b, -x), "
      "b))))",
      {"[1, 3, 0, 2, 4]"}, "[-1, 3, -2, 4]");
  expect_outcome("|xs: vec[i32]| result(for(xs, appender[i32], |b, i, x| merge(merge(b, x), -x)))",
                 {"[1, 2]"}, "[1, -1, 2, -2]");
}

TEST(Builders, ManyInOneLoopGiveWhatTheyWouldApart) {
  expect_outcome(R"(|xs: vec[i32]| result(for(xs,
      {merger[i32, +], merger[i32, *], merger[i32, min], merger[i32, max], merger[f64, +], merger[i64, +], appender[{i32, f64}]},
      |b, i, x| {merge(b.$0, x), merge(b.$1, x), merge(b.$2, x), merge(b.$3, x), merge(b.$4, f64(x) / 2.0), merge(b.$5, i),
                 if(x > 2, merge(b.$6, {x, f64(i)}), b.$6)})))",
                 {"[2, 5, -1, 3]"}, "{9, -30, -1, 5, 4.5, 6, [{5, 1}, {3, 3}]}");
}

TEST(Builders, TheIndexAfterAFilterCountsWhatWasKept) {
  expect_outcome(
      "|xs: vec[i32]| result(for(filter(xs, |x| x > 0), appender[{i32, i64}], |b, i, x| merge(b, {x, i})))",
      {"[0, 1, 0, 0, 2]"}, "[{1, 0}, {2, 1}]");
}

}  // namespace
}  // namespace spotweld::testing

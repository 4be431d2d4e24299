// Dictionaries whose keys hold vectors and nulls, and dictionaries of groups.

#include <fmt/format.h>

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

std::string counting(const std::string& key) {
  return fmt::format(
      "|keys: vec[{0}]| result(for(keys, dictmerger[{0}, i32, +], |b, i, k| merge(b, {{k, 1}})))", key);
}

TEST(Keys, VectorsAreEqualOnlyInLengthAndInEveryElement) {
  // Each prefix twice, and each once more with its last byte changed, on both sides of every word's edge.
  expect_outcome(R"(let text = map(rangeiter(0L, 40L, 1L), |i| u8(i % 3L));
    let counts = result(for(rangeiter(0L, 120L, 1L), dictmerger[vec[u8], i32, +], |b, i, _|
      let prefix = slice(text, 0L, i % 40L + 1L);
      merge(b, {result(for(prefix, appender[u8], |c, j, x| merge(c, if(i >= 80L && j == i % 40L, u8(9), x)))), 1})));
    {len(counts), sum(map(rangeiter(1L, 41L, 1L), |n| lookup(counts, slice(text, 0L, n)))),
     keyexists(counts, slice(text, 0L, 0L)), keyexists(counts, slice(text, 1L, 9L))})",
                 {}, "{80, 80, false, false}");
  expect_outcome(counting("vec[i16]"), {"[[0si], [0si, 0si], [0si], [-1si]]"},
                 "[{[0], 2}, {[0, 0], 1}, {[-1], 1}]");
  expect_outcome(counting("vec[vec[i32]]"), {"[[[1], [2]], [[1, 2]], [[1], [2]]]"},
                 "[{[[1], [2]], 2}, {[[1, 2]], 1}]");
  expect_outcome(counting("{i8, vec[{i8, f32}], bool}"),
                 {"[{1c, [{2c, 0.0f}], true}, {1c, [{2c, -0.0f}], true}, {1c, [{2c, 0.0f}], false}]"},
                 "[{{1, [{2, 0}], true}, 2}, {{1, [{2, 0}], false}, 1}]");
  expect_outcome(counting("vec[f64]"), {"[[nan], [-nan], [1.0]]"}, "[{[nan], 2}, {[1], 1}]");
}

TEST(Keys, ShortOnesAreToldApartByTheirHashesAlone) {
  // Zeros, and every split of up to 11 bytes between two vectors, on both sides of the limit.
  const std::string keys = R"(let text = map(rangeiter(0L, 11L, 1L), |i| u8(i / 6L * 255L));
    let keys = map(rangeiter(0L, 144L, 1L), |i| {slice(text, 0L, i / 12L), slice(text, 0L, i % 12L)});)";
  expect_outcome(keys + R"({len(unique(keys)), len(unique(map(keys, hash))), len(unique(map(keys, |k| k.$0))),
                            len(unique(map(keys, |k| {k.$0, len(k.$1) > 5L})))})",
                 {}, "{144, 144, 12, 24}");
  const ir::Lambda hashes =
      ir::parse(keys + "map(keys, |k| {hash(k), hash(k.$0), hash({-1c, k.$1, -0.0f}), hash({k, 1L})})");
  for (const NamedEngine& each : engines())
    EXPECT_EQ(outcome(*each.engine, hashes, {}), outcome(*engines()[0].engine, hashes, {})) << each.name;
}

TEST(Keys, AllNullsAreOneWhateverLiesUnderThem) {
  expect_outcome(counting("i32?"), {"as[vec[i32?]]([{5, false}, {0, true}, {6, false}, {5, true}])"},
                 "[{null, 2}, {0, 1}, {5, 1}]");
  expect_outcome(counting("vec[i32?]?"),
                 {"as[vec[vec[i32?]?]]([{[{1, false}], true}, {[{2, false}], true}, {[{3, true}], false}, "
                  "{[{4, true}, {5, true}], false}])"},
                 "[{[null], 2}, {null, 2}]");
  expect_outcome("|a: i32?, b: i32?| hash(a) == hash(b)", {"as[i32?]({1, false})", "as[i32?]({2, false})"},
                 "true");
}

TEST(Keys, ADictionaryFromOneBackEndServesAnother) {
  const ir::Lambda make =
      ir::parse(R"(result(for(rangeiter(0L, 200L, 1L), dictmerger[{vec[i8], vec[i32], i16}, i64, +],
      |b, i, _| merge(b, {{slice("abcdefghijklmnopqrs", 0L, i % 20L), [i32(i)], 7si}, i}))))");
  const ir::Lambda probe = ir::parse(R"(|d: dict[{vec[i8], vec[i32], i16}, i64]|
      sum(map(rangeiter(0L, 200L, 1L), |i| lookup(d, {slice("abcdefghijklmnopqrs", 0L, i % 20L), [i32(i)], 7si}))))");
  for (const NamedEngine& maker : engines()) {
    const ir::Value dictionary = maker.engine->run(maker.engine->prepare(make), {});
    for (const NamedEngine& prober : engines())
      EXPECT_EQ(outcome(*prober.engine, probe, {dictionary}), "19900") << maker.name << " to " << prober.name;
  }
}

TEST(Groups, KeepKeysAndValuesInArrivalOrder) {
  const std::string group = "result(for(xs, groupmerger[i32, i64], |b, i, x| merge(b, {x, i})))";
  expect_outcome("|xs: vec[i32]| " + group, {"[7, 3, 7, 7, 1, 3]"},
                 "[{7, [0, 2, 3]}, {3, [1, 5]}, {1, [4]}]");
  expect_outcome("|xs: vec[i32]| " + group, {"result(appender[i32])"}, "[]");
  expect_outcome("|rows: vec[vec[i32]]| map(rows, |xs| lookup(" + group + ", 2))", {"[[2, 1, 2], [0, 2]]"},
                 "[[0, 2], [1]]");
  expect_outcome(R"(|rows: vec[vec[i32]]| result(for(rows, {groupmerger[i64, vec[i32]], merger[i64, +]},
                      |b, i, row| {merge(b.$0, {len(row), row}), merge(b.$1, i)})))",
                 {"[[1], [2, 3], [4]]"}, "{[{1, [[1], [4]]}, {2, [[2, 3]]}], 3}");
}

TEST(Groups, NewValuesMustBeAsManyAsTheKeys) {
  expect_outcome(
      "|v: vec[bool]| lookup(withvalues(result(merge(merge(dictmerger[i32, i32, +], {5, 1}), {6, 1})), v), "
      "6)",
      {"[false, true]"}, "true");
  expect_outcome("|v: vec[bool]| withvalues(result(merge(dictmerger[i32, i32, +], {5, 1})), v)",
                 {"[false, true]"}, "error: zip: the lengths 1 and 2 differ");
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

const char* const kHead = "|v: vec[i64], w: vec[i64], k: i64, s: i32, u: u64| ";

// With this pass alone, and with the values named as the other passes leave them.
void expect_proofs(int count, const std::vector<std::string>& bodies) {
  for (const std::string& body : bodies) {
    for (const std::vector<std::string>& passes :
         {std::vector<std::string>{"bounds-check"}, {"simplify", "bounds-check"}}) {
      const std::string text = to_text(compiler::optimize(ir::parse(kHead + body), passes));
      EXPECT_EQ(occurrences(text, "lookup("), 1) << text;
      EXPECT_EQ(occurrences(text, "in_bounds"), count) << text;
    }
  }
}

std::string when(const std::string& condition, const std::string& index = "k") {
  return "if(" + condition + ", lookup(v, " + index + "), 0L)";
}
std::string over(const std::string& input, const std::string& value) {
  return "result(for(" + input + ", appender[i64], |b, i, x| merge(b, " + value + ")))";
}
std::string checked(const std::string& condition) {
  return "check(" + condition + R"(, k, out_of_range, "test", "outside"))";
}
std::string with_dictionaries(const std::string& body) {
  return "let d = result(for(v, dictmerger[i64, i64, +], |b, i, x| merge(b, {x, i})));"
         "let e = result(for(w, dictmerger[i64, i64, +], |b, i, x| merge(b, {x, i})));"
         "let p = find(d, k); " +
         body;
}

TEST(ProveBounds, ByLoops) {
  expect_proofs(
      1, {over("v", "lookup(v, i)"), over("zip(w, v)", "lookup(v, i)"),
          "let m = map(v, |y| -y); " + over("v", "lookup(m, i)"), over("v", when("i > 0L", "i - 1L")),
          over("v", when("i + 1L < len(v)", "i + 1L")), over("v", "lookup(v, i / 2L)"),
          over("rangeiter(0L, len(v), 1L)", "lookup(v, x)"),
          over("rangeiter(3L, len(v), 2L)", "lookup(v, x - 3L)"),
          over("rangeiter(0L, len(v) - 1L, 1L)", "lookup(v, x + 1L)"),
          over("rangeiter(len(v) - 1L, -1L, -1L)", "lookup(v, x)"),
          over("rangeiter(0L, min(len(v), k), 1L)", "lookup(v, x)"),
          "let m = map(rangeiter(0L, k, 1L), |y| -y); " + over("rangeiter(0L, k, 1L)", "lookup(m, x)")});
}

TEST(ProveBounds, NotByLoopsThatNearlyFit) {
  expect_proofs(
      0,
      {over("w", "lookup(v, i)"), over("v", "lookup(v, x)"), over("v", "lookup(v, i + 1L)"),
       over("v", "lookup(v, i - 1L)"), "let f = filter(v, |y| y > 0L); " + over("v", "lookup(f, i)"),
       over("v", "lookup(slice(v, 1L, len(v)), i)"), over("v", "lookup(v, i / k)"),
       over("rangeiter(0L, len(v) + 1L, 1L)", "lookup(v, x)"),
       over("rangeiter(-1L, len(v), 1L)", "lookup(v, x)"), over("rangeiter(-1L, len(v), 1L)", "lookup(v, i)"),
       over("rangeiter(k, len(v), 1L)", "lookup(v, x)"), over("rangeiter(0L, len(v), k)", "lookup(v, x)"),
       over("rangeiter(len(v), 0L, -1L)", "lookup(v, x)"),
       over("rangeiter(len(v) - 1L, -2L, -1L)", "lookup(v, x)"),
       over("rangeiter(0L, max(len(v), k), 1L)", "lookup(v, x)")});
}

TEST(ProveBounds, ByConditions) {
  expect_proofs(
      1, {when("k >= 0L && k < len(v)"), when("(0L <= k) & (len(v) > k)"), when("!(k < 0L || k >= len(v))"),
          "if(k < 0L || k >= len(v), 0L, lookup(v, k))", "k > -1L && k <= len(v) - 1L && lookup(v, k) > 0L",
          when("u64(k) < u64(len(v))"), when("u64(s) < u64(len(v))", "i64(s)"),
          when("u < u64(len(v))", "i64(u)"), when("len(v) > 2L", "2L"), when("len(v) != 0L", "len(v) - 1L"),
          when("k >= 0L", "k % len(v)"), when("len(v) > 0L", "min(max(k, 0L), len(v) - 1L)"),
          when("k >= 0L && k < len(w) && len(w) == len(v)")});
}

TEST(ProveBounds, NotByConditionsThatNearlyHold) {
  expect_proofs(
      0, {when("k < len(v)"), when("k >= 0L"), when("k >= 0L && k <= len(v)"), when("k >= -1L && k < len(v)"),
          when("k >= 0L || k < len(v)"), when("(k >= 0L) | (k < len(v))"), when("k >= 0L && k < len(w)"),
          "if(k >= 0L && k < len(v), 0L, lookup(v, k))", "if(k < 0L && k >= len(v), 0L, lookup(v, k))",
          "if(k >= 0L && k < len(v), 1L, 0L) + lookup(v, k)", when("k >= 0L && k != len(v)"),
          when("len(v) > 2L", "3L"), "lookup(v, len(v) - 1L)", "lookup(v, k % len(v))",
          "lookup(v, min(max(k, 0L), len(v) - 1L))", when("k >= 0L && f64(k) < f64(len(v))"),
          when("u64(k) <= u64(len(v))"), when("k >= 0L && k < len(v)", "k ^ 1L")});
}

TEST(ProveBounds, NotWhereAValueMayWrap) {
  expect_proofs(0,
                {when("k >= 0L && k + 1L <= len(v)"), when("k >= 0L && k + 1L < len(v)", "k + 1L"),
                 when("k - 1L >= 0L && k < len(v)"), when("u32(k) < u32(len(v))"),
                 when("i32(k) >= 0 && i64(i32(k)) < len(v)"), when("u64(k) < u64(len(v) - 1L)"),
                 when("u64(k) < u && u == u64(len(v) - 1L)"), when("i64(u) < len(v)", "i64(u)"),
                 when("u64(u32(s)) < u64(len(v))", "i64(s)"), when("k >= 0L && k < len(v)", "i64(i32(k))")});
}

TEST(ProveBounds, ByChecksThatHavePassed) {
  const std::string inside = checked("u64(k) < u64(len(v))");
  expect_proofs(1, {"lookup(v, " + inside + ")", "let c = " + inside + "; lookup(v, k)"});
  expect_proofs(
      0, {"let e = lookup(v, k); e + " + inside, "let c = if(s > 0, " + inside + ", 0L); lookup(v, k)",
          "let c = " + over("w", inside) + "; lookup(v, k)", "lookup(v, " + checked("k < len(v)") + ")",
          R"(check(u64(k) < u64(len(v)), lookup(v, k), out_of_range, "test", "outside"))"});
}

TEST(ProveBounds, ByFind) {
  expect_proofs(
      1, {with_dictionaries("if(p >= 0L, lookup(tovec(d), p).$1, 0L)"),
          with_dictionaries("if(p == -1L, 0L, lookup(tovec(d), p).$1)"), with_dictionaries("lookup(d, k)")});
  expect_proofs(0, {with_dictionaries("lookup(tovec(d), p).$1"),
                    with_dictionaries("if(p >= 0L, lookup(tovec(e), p).$1, 0L)"),
                    with_dictionaries("if(p != 0L, lookup(tovec(d), p).$1, 0L)")});
}

TEST(ProveBounds, InLiteralVectors) {
  expect_proofs(1, {"lookup([k, k], 1L)", "let t = [1, 2, 3, 4]; lookup(t, k & 3L)"});
  expect_proofs(0, {"lookup([k, k], 2L)", "lookup([k, k], -1L)", "let t = [1, 2, 3, 4]; lookup(t, k & 4L)"});
}

TEST(ProveBounds, AProvedLookupStaysUnderItsGuardInEveryLane) {
  const std::string far = "[1L, -1L, 2L, 4611686018427387904L, 0L, -4611686018427387904L]";
  const std::string varying =
      "|v: vec[i64], t: vec[i32]| map(v, |k| if(u64(k) < u64(len(t)), lookup(t, k), 0))";
  EXPECT_EQ(count_in(varying, "in_bounds"), 1);
  expect_outcome(varying, {far, "[5, 6]"}, "[6, 0, 0, 0, 5, 0]");

  const std::string uniform =
      "|v: vec[i64], t: vec[i32], k: i64| map(v, |x| if(x == k && k >= 0L && k < len(t), lookup(t, k), 0))";
  EXPECT_EQ(count_in(uniform, "in_bounds"), 1);
  expect_outcome(uniform, {far, "[5, 6]", "4611686018427387904L"}, "[0, 0, 0, 0, 0, 0]");
  expect_outcome(uniform, {far, "[5, 6]", "1L"}, "[6, 0, 0, 0, 0, 0]");
}

TEST(ProveBounds, TheCountingRunOfAPartitionDoesNotTrustChecksThatItSkips) {
  const std::string text =
      "|v: vec[i64], t: vec[i64]| result(for(v, partitioner[i64](2L), |b, i, k| merge(b, {lookup(t, " +
      checked("u64(k) < u64(len(t))") + "), i})))";
  EXPECT_EQ(count_in(text, "in_bounds"), 1);
  expect_outcome(text, {"[1L, 0L]", "[1L, 0L]"}, "[[0], [1]]");
  expect_outcome(text, {"[1L, 1099511627776L]", "[1L, 0L]"}, "error: test: outside (at element 1)");
}

}  // namespace
}  // namespace spotweld::testing

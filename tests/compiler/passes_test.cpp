#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

TEST(InlineLets, MovesWhatIsReadOnceButNotIntoALoop) {
  EXPECT_THAT(after("inline-let", "|x: i32| let y = x + 1; let z = y * 2; z * z"),
              is_ir("|x: i32| let z = (x + 1) * 2; z * z"));
  const std::string invariant = "|x: i32, v: vec[i32]| let y = 9 / x; map(v, |e| e + y)";
  EXPECT_THAT(after("inline-let", invariant), is_ir(invariant));
}

TEST(Simplify, FoldsConstantsButNotFloatIdentitiesOrFailures) {
  EXPECT_THAT(optimized("|a: i32, b: i32| {a + 0, b}.$0 * if(2 < 3, 2 + 3, b)"),
              is_ir("|a: i32, b: i32| a * 5"));
  EXPECT_THAT(optimized("|x: f64| {x + 0.0, log(2.0), 1 / 0}"), is_ir("|x: f64| {x + 0.0, log(2.0), 1 / 0}"));
}

TEST(ShareSubexpressions, ComputesEqualValuesAndLoopsOnce) {
  EXPECT_THAT(optimized("|x: f64| exp(x) + exp(x)"), is_ir("|x: f64| let e = exp(x); e + e"));
  EXPECT_THAT(optimized("|v: vec[i32]| sum(v) * sum(v)"), is_ir("|v: vec[i32]| let s = sum(v); s * s"));
}

TEST(RemoveDeadCode, DropsWhatIsUnread) {
  EXPECT_THAT(after("dead-code", "|v: vec[i32]| let a = sum(v); let b = a + 1; v"), is_ir("|v: vec[i32]| v"));
}

TEST(InferSizes, AMapsLengthNeedsNoLoopButAFiltersDoes) {
  EXPECT_THAT(optimized("|v: vec[f64]| len(map(map(v, |x| exp(x)), |x| x + 1.0))"),
              is_ir("|v: vec[f64]| len(v)"));
  EXPECT_EQ(loops("|v: vec[i32]| len(map(filter(v, |x| x > 0), |x| x + 1))"), 1);
}

TEST(InferSizes, KeepsTheCheckOfAZip) {
  const std::string text = "|a: vec[i32], b: vec[i32]| len(map(map(zip(a, b), |e| e.$0 + e.$1), |x| -x))";
  EXPECT_EQ(loops(text), 0);
  expect_outcome(text, {"[1, 2]", "[3, 4]"}, "2");
  expect_outcome(text, {"[1, 2]", "[3]"}, "error: zip: the lengths 2 and 1 differ");
}

TEST(FuseLoops, SumOfSquaresNeedsNoTemporary) {
  EXPECT_THAT(optimized("|xs: vec[i64]| sum(map(xs, |x| x * x))"),
              is_ir("|xs: vec[i64]| result(for(xs, merger[i64, +], |b, i, x| merge(b, x * x)))"));
}

TEST(FuseLoops, GoesThroughFiltersZipsAndNesting) {
  EXPECT_THAT(optimized("|xs: vec[i64]| sum(filter(xs, |x| x > 0L))"),
              is_ir("|xs: vec[i64]| result(for(xs, merger[i64, +], |b, i, x| if(x > 0L, merge(b, x), b)))"));
  EXPECT_EQ(loops("|a: vec[i32], b: vec[i32]| let m = map(a, |x| -x); sum(map(zip(m, map(m, |x| x * x), b), "
                  "|e| e.$0 + e.$1 * e.$2))"),
            1);
  EXPECT_EQ(loops("|v: vec[vec[i32]]| sum(flatten(map(v, |r| filter(r, |x| x > 0))))"), 2);
}

TEST(FuseLoops, LeavesAFilterBeforeALoopThatCounts) {
  EXPECT_EQ(
      loops("|v: vec[i64]| result(for(filter(v, |x| x > 0L), merger[i64, +], |b, i, x| merge(b, i * x)))"),
      2);
}

TEST(FuseLoops, NeverRepeatsAProducersWork) {
  const std::string text =
      to_text(optimized("|v: vec[f64]| let e = map(v, |x| exp(x)); let s = sum(e); map(e, |x| x / s)"));
  EXPECT_EQ(occurrences(text, "exp("), 1);
}

TEST(FuseLoops, CountsAFilterWithNoVector) {
  EXPECT_THAT(optimized("|v: vec[i32]| len(filter(v, |x| x > 0))"),
              is_ir("|v: vec[i32]| result(for(v, merger[i64, +], |b, i, x| if(x > 0, merge(b, 1L), b)))"));
  const std::string mean = "|v: vec[i64]| let kept = filter(v, |x| x > 0L); sum(kept) / len(kept)";
  EXPECT_EQ(loops(mean), 1);
  EXPECT_EQ(count_in(mean, "appender"), 0);
  expect_outcome(mean, {"[4L, -9L, 8L]"}, "6");
}

TEST(FuseLoops, DoesNotCountAVectorThatIsStoredAnyway) {
  const std::string text = "|v: vec[i64]| let kept = filter(v, |x| x > 0L); map(kept, |x| x * len(kept))";
  EXPECT_EQ(count_in(text, "merger"), 0);
  expect_outcome(text, {"[4L, -9L, 8L]"}, "[8, 16]");
}

std::string masked_product(const std::string& second_filter) {
  return "|m: vec[i32], a: vec[i32], c: vec[i32]| let p = map(filter(zip(m, a), |e| e.$0 > 0), |e| e.$1);"
         "let q = map(" +
         second_filter + ", |e| e.$0); map(zip(p, q), |e| e.$0 * e.$1)";
}

TEST(FuseLoops, JoinsZippedFiltersThatKeepTheSamePositions) {
  const std::string text = masked_product("filter(zip(c, m), |e| e.$1 > 0)");
  EXPECT_EQ(loops(text), 1);
  expect_outcome(text, {"[1, 0, 1]", "[2, 3, 4]", "[5, 6, 7]"}, "[10, 28]");
}

TEST(FuseLoops, LeavesZippedFiltersThatMayKeepOtherPositions) {
  const std::string other_bound = masked_product("filter(zip(c, m), |e| e.$1 > 1)");
  expect_outcome(other_bound, {"[1, 0, 2]", "[2, 3, 4]", "[5, 6, 7]"},
                 "error: zip: the lengths 2 and 1 differ");
  const std::string other_column = masked_product("filter(zip(c, m), |e| e.$0 > 0)");
  expect_outcome(other_column, {"[1, 0, 1]", "[2, 3, 4]", "[0, 6, 7]"}, "[12, 28]");
  const std::string other_input = R"(|a: vec[i32], c: vec[i32]|
      let p = result(for(a, appender[i32], |b, i, x| if(i < 1L, merge(b, x), b)));
      let q = result(for(c, appender[i32], |b, i, x| if(i < 1L, merge(b, x), b)));
      map(zip(p, q), |e| e.$0 * e.$1))";
  expect_outcome(other_input, {"[2, 3]", "[5, 6, 7]"}, "[10]");
}

TEST(FuseLoops, FeedsAMergeInsideIterate) {
  const std::string text = R"(|v: vec[i32]|
      let digits = result(for(v, appender[i32], |b, i, x|
        iterate({b, x}, |s| {{merge(s.$0, s.$1 % 10), s.$1 / 10}, s.$1 >= 10}).$0));
      sum(digits))";
  EXPECT_EQ(count_in(text, "appender"), 0);
  expect_outcome(text, {"[123, 0, 99]"}, "24");
}

TEST(LoopInputs, ARangeThatOnlyIndexesAVectorBecomesThatVector) {
  const std::string text = R"(|v: vec[i64]| let w = map(v, |x| x * x);
      result(for(rangeiter(0L, len(w), 1L), merger[i64, +], |b, i, k| merge(b, lookup(w, k) * k))))";
  EXPECT_THAT(optimized(text),
              is_ir("|v: vec[i64]| result(for(v, merger[i64, +], |b, i, x| merge(b, x * x * i)))"));
  expect_outcome(text, {"[1L, 2L, 3L]"}, "22");
  const std::string filtered = R"(|v: vec[i64]| let w = filter(v, |x| x > 1L);
      result(for(rangeiter(0L, len(w), 1L), merger[i64, +], |b, i, k| merge(b, lookup(w, k)))))";
  EXPECT_EQ(loops(filtered), 1);
  expect_outcome(filtered, {"[1L, 2L, 3L]"}, "5");
}

TEST(LoopInputs, AVectorOfAnotherLengthIsStillLookedUp) {
  const std::string text = "|v: vec[i32], w: vec[i32]| map(rangeiter(0L, len(v), 1L), |k| lookup(w, k))";
  expect_outcome(text, {"[0]", "[5, 6]"}, "[5]");
  expect_outcome(text, {"[0, 0]", "[5]"},
                 "error: lookup: index 1 is outside a vector of length 1 (at element 1)");
  expect_outcome("|v: vec[i32]| map(rangeiter(1L, len(v), 1L), |k| lookup(v, k))", {"[5, 6]"}, "[6]");
}

TEST(LoopInputs, AnUnreadInputLeavesOnlyItsLength) {
  const std::string text = "|a: vec[i32], c: vec[i32]| map(zip(a, sort(c, |l, r| l - r)), |e| -e.$0)";
  EXPECT_THAT(optimized(text),
              is_ir("|a: vec[i32], c: vec[i32]| map(zip(a, rangeiter(0L, len(c), 1L)), |e| -e.$0)"));
  expect_outcome(text, {"[1, 2]", "[4, 3]"}, "[-1, -2]");
  expect_outcome(text, {"[1, 2]", "[4]"}, "error: zip: the lengths 2 and 1 differ");
}

TEST(FuseSiblings, LoopsOverEqualRangesShareAPass) {
  const std::string text =
      "|n: i64, k: i64| {sum(map(rangeiter(1L, n, k), |x| x)), sum(map(rangeiter(1L, n, k), |x| x * x))}";
  EXPECT_EQ(loops(text), 1);
  expect_outcome(text, {"6L", "2L"}, "{9, 35}");
  EXPECT_EQ(loops("|v: vec[i64]| {sum(v), sum(map(rangeiter(0L, len(v), 1L), |x| x * x))}"), 1);
  EXPECT_EQ(
      loops("|n: i64| {sum(map(rangeiter(1L, n, 1L), |x| x)), sum(map(rangeiter(0L, n, 1L), |x| x * x))}"),
      2);
}

TEST(FuseSiblings, ALoopTakesOnlySoManyBuilders) {
  std::string text = "|v: vec[i32]| 0";
  for (int i = 0; i < 40; ++i) text += " + sum(map(v, |x| x ^ " + std::to_string(i) + "))";
  EXPECT_EQ(loops(text), 2);
}

TEST(FuseSiblings, LoopsOverOneInputShareAPass) {
  EXPECT_EQ(
      loops("|v: vec[i32], w: vec[i32]| {sum(v), filter(v, |x| x > 0), map(zip(v, w), |x| x.$0 - x.$1)}"), 1);
  EXPECT_EQ(loops("|v: vec[f64]| let e = map(v, |x| exp(x)); sum(e) / sum(map(e, |x| x * x))"), 1);
}

TEST(FuseSiblings, LeavesLoopsThatDependOnEachOtherOrShareNothing) {
  EXPECT_EQ(loops("|v: vec[i32]| let s = sum(v); map(v, |x| x - s)"), 2);
  EXPECT_EQ(loops("|v: vec[i32], w: vec[i32]| sum(v) + sum(w)"), 2);
}

}  // namespace
}  // namespace spotweld::testing

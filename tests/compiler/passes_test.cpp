#include "compiler/passes/pipeline.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

ir::Lambda optimized(const std::string& text) { return compiler::optimize(ir::parse(text)); }
ir::Lambda after(const std::string& pass, const std::string& text) {
  return compiler::optimize(ir::parse(text), {{pass}});
}
int loops(const std::string& text) { return occurrences(to_text(optimized(text)), "for("); }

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

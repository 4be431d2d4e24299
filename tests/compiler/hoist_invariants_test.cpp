#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;

const char* const kNoIntegers = "result(appender[i32])";

TEST(HoistInvariants, MovesScalarsAndWholeLoops) {
  EXPECT_THAT(optimized("|v: vec[f64], a: f64| map(v, |x| if(x > 0.0, x * exp(a), x))"),
              is_ir("|v: vec[f64], a: f64| let e = exp(a); map(v, |x| if(x > 0.0, x * e, x))"));
  const std::string text = "|v: vec[i32], w: vec[i32]| map(v, |x| x * sum(w))";
  EXPECT_THAT(optimized(text), is_ir("|v: vec[i32], w: vec[i32]| let s = sum(w); map(v, |x| x * s)"));
  expect_outcome(text, {"[1, 2]", "[3, 4]"}, "[7, 14]");
}

TEST(HoistInvariants, AValueLeavesAsManyLoopsAsItCan) {
  const std::string text = "|v: vec[i32], a: i32| map(v, |x| sum(map(v, |y| y + x * x + a * a)))";
  const std::string result = to_text(optimized(text));
  EXPECT_LT(result.find("a * a"), result.find("for("));
  EXPECT_GT(result.find("x * x"), result.find("for("));
  EXPECT_LT(result.find("x * x"), result.rfind("for("));
  expect_outcome(text, {"[1, 2]", "3"}, "[23, 29]");
}

TEST(HoistInvariants, ALiteralVectorLeavesSoTheLoopTakesLanes) {
  const std::string text = "|v: vec[i64]| map(v, |x| lookup([10, 20], x & 1L))";
  EXPECT_THAT(plan_of(text), HasSubstr("lanes: on this loop"));
  EXPECT_THAT(plan_of(text, {{"simplify"}}), HasSubstr("lanes: not on this loop"));
  expect_outcome(text, {"[4L, 5L]"}, "[10, 20]");
}

TEST(HoistInvariants, MovesDictionariesAndSorts) {
  const std::string text = R"(|v: vec[i32], w: vec[i32]| map(v, |x|
      let d = result(for(w, dictmerger[i32, i32, +], |b, i, y| merge(b, {y, 1})));
      {keyexists(d, x), lookup(sort(w, |l, r| l - r), i64(x))}))";
  const std::string result = to_text(optimized(text));
  EXPECT_LT(result.find("dictmerger"), result.find("for(v"));
  EXPECT_LT(result.find("sort("), result.find("for(v"));
  expect_outcome(text, {"[0, 1]", "[7, 1]"}, "[{false, 1}, {true, 7}]");
}

TEST(HoistInvariants, WhatMayFailRunsOnlyIfTheLoopDoes) {
  const std::string text = R"(|v: vec[i32], w: vec[i32]| map(v, |x|
      let d = result(for(w, dictmerger[i32, i32, +], |b, i, y| merge(b, {y, 12 / y})));
      let q = map(w, |y| 6 / y);
      lookup(d, x) + lookup(q, i64(x) - 2L)))";
  EXPECT_EQ(parallel_loops(text), 3) << "the hoisted loop, the empty dictionary in its place, and the map";
  expect_outcome(text, {"[2, 3]", "[2, 3]"}, "[9, 6]");
  expect_outcome(text, {kNoIntegers, "[0]"}, "[]");
  expect_outcome(text, {"[2]", "[0]"}, "error: divide: an integer is divided by zero (at element 0)");
}

TEST(HoistInvariants, WhatMayFailStaysUnderItsBranch) {
  const std::string text = "|v: vec[i32], w: vec[i32]| map(v, |x| if(x > 0, sum(map(w, |y| 6 / y)), x))";
  EXPECT_EQ(parallel_loops(text), 1);
  expect_outcome(text, {"[0, -1]", "[0]"}, "[0, -1]");
}

TEST(HoistInvariants, ALoopUnderABranchLeavesOnlyTheOutermostLoop) {
  EXPECT_EQ(parallel_loops("|v: vec[i32], w: vec[i32]| map(v, |x| if(x > 0, sum(w), x))"), 2);
  const std::string per_row = "|m: vec[vec[i32]]| map(m, |r| map(r, |x| if(x < 0, sum(r), x)))";
  EXPECT_THAT(optimized(per_row), is_ir(per_row));
}

TEST(HoistInvariants, AFailingScalarLeavesAnInnerLoopUnderAGuard) {
  const std::string text = "|v: vec[i32], w: vec[i32]| map(v, |x| sum(map(w, |y| y * (6 / x))))";
  const std::string result = to_text(optimized(text));
  EXPECT_LT(result.find("6 / x"), result.find("for(w"));
  expect_outcome(text, {"[2, 3]", "[1, 1]"}, "[6, 4]");
  expect_outcome(text, {"[2, 0]", kNoIntegers}, "[0, 0]");
  expect_outcome(text, {"[2, 0]", "[1]"}, "error: divide: an integer is divided by zero (at element 1)");
}

TEST(HoistInvariants, IterateRunsAtLeastOnceSoNeedsNoGuard) {
  const std::string text = "|a: i32| iterate(0, |s| {s + 6 / a, s < 9})";
  EXPECT_THAT(optimized(text), is_ir("|a: i32| let q = 6 / a; iterate(0, |s| {s + q, s < 9})"));
  expect_outcome(text, {"2"}, "12");
  expect_outcome("|a: i32| iterate(0, |s| {if(s > 20, 6 / a, s + 1), s < 9})", {"0"}, "10");
}

TEST(HoistInvariants, ASortComparesOnlyTwoOrMore) {
  const std::string text = "|v: vec[i32], w: vec[i32]| sort(v, |l, r| (l - r) * sum(map(w, |y| 6 / y)))";
  const std::string result = to_text(optimized(text));
  EXPECT_LT(result.find("for(w"), result.find("sort("));
  expect_outcome(text, {"[1, 2]", "[-1]"}, "[2, 1]");
  expect_outcome(text, {"[1]", "[0]"}, "[1]");
}

TEST(HoistInvariants, AnUnreadCheckStillRuns) {
  const std::string text = R"(|v: vec[i32], w: vec[i32]| map(v, |x|
      let unread = map(w, |y| check(y > 0, y, invalid_value, "test", "not positive")); x))";
  expect_outcome(text, {"[1]", "[0]"}, "error: test: not positive (at element 0)");
  expect_outcome(text, {kNoIntegers, "[0]"}, "[]");
}

}  // namespace
}  // namespace spotweld::testing

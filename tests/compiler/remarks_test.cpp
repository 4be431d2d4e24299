#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Remarks, SayWhatWasFused) {
  EXPECT_THAT(plan_of(R"(|v: vec[i32]| let kept = filter(v, |x| x > 0); let squares = map(kept, |x| x * x);
      let total = sum(map(squares, |x| x + 1)); let plain = sum(v); {total, plain})"),
              AllOf(HasSubstr("  fused: 2 maps (squares), 1 filter (kept), 1 sibling loop (plain)\n"),
                    Not(HasSubstr("not fused"))));
  EXPECT_THAT(plan_of("|m: vec[vec[i32]]| sum(flatten(m))"), HasSubstr("  fused: 1 flatten\n"));
}

TEST(Remarks, SayWhyAVectorIsStored) {
  const auto expect_reason = [](const std::string& producer, const std::string& rest,
                                const std::string& reason) {
    EXPECT_THAT(plan_of("|v: vec[i64], c: bool| let w = " + producer + "; " + rest),
                HasSubstr("not fused: w, because " + reason));
  };
  const std::string kept = "filter(v, |x| x > 0L)";
  expect_reason(kept, "{w, sum(w)}", "it has several readers");
  expect_reason(kept, "map(w, |x| lookup(w, x))", "it is also read by index");
  expect_reason(kept, "result(for(w, merger[i64, +], |b, i, x| merge(b, i * x)))",
                "this loop reads its index");
  expect_reason(kept, "if(c, sum(w), 0L)", "it is made outside the branch");
  expect_reason(kept, "map(zip(w, v), |e| e.$0 + e.$1)", "it is zipped");
  expect_reason("sort(v, |l, r| i32(l - r))", "sum(w)", "it comes from a sort");
  expect_reason("result(for(v, scanner[i64, +], |b, i, x| merge(b, x)))", "sum(w)",
                "only an appender's values");
  expect_reason("result(for(v, appender[i64], |b, i, x| merge(merge(b, x), i)))", "sum(w)",
                "its loop does not merge in exactly one place");
  expect_reason("result(merge(for(v, appender[i64], |b, i, x| merge(b, x)), 1L))", "sum(w)",
                "its builder goes through");
  expect_reason("if(c, v, " + kept + ")", "sum(w)", "it comes out of a branch");
  EXPECT_THAT(plan_of("|v: vec[i64]| let w = " + kept + "; sum(w)", {{"simplify"}}),
              HasSubstr("not fused: w, because the pass loop-fusion is off"));
}

TEST(Remarks, CoverInnerLoops) {
  EXPECT_THAT(plan_of("|m: vec[vec[i32]]| map(m, |r| sum(filter(r, |x| x > 0)))"),
              HasSubstr("  lanes: not on this loop, because each iteration loops over a vector of its own\n"
                        "  inner loop with index i1\n"
                        "    fused: 1 filter\n"
                        "    lanes: on this loop\n"));
  EXPECT_THAT(plan_of("|v: vec[i32], w: vec[i32]| map(v, |x| sum(map(w, |y| x * y)))"),
              HasSubstr("    lanes: those of the loop around it\n"));
}

TEST(Remarks, CountBoundsChecks) {
  EXPECT_THAT(plan_of("|v: vec[i64]| map(v, |x| lookup(v, x) + lookup([1L, 2L], x & 1L))"),
              HasSubstr("  bounds checks: 1 left, 1 removed\n"));
}

}  // namespace
}  // namespace spotweld::testing

#include "compiler/cpu/codegen.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/planner.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using compiler::LoopStep;
using compiler::Strategy;
using compiler::kernel::Sweep;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<LoopStep> loop_steps(const std::string& text) {
  std::vector<LoopStep> loops;
  for_each_step(compiler::make_plan(compiler::optimize(ir::parse(text))), [&](const compiler::Step& step) {
    if (const auto* loop = std::get_if<LoopStep>(&step.action)) loops.push_back(*loop);
  });
  return loops;
}

std::vector<Strategy> strategies(const std::string& text) {
  std::vector<Strategy> all;
  for (const LoopStep& step : loop_steps(text)) {
    for (const compiler::Target& target : step.targets) all.push_back(target.strategy);
  }
  return all;
}

compiler::kernel::Kernel kernel_of(const std::string& text, Sweep sweep = Sweep::build) {
  return compiler::kernel::lower_step(loop_steps(text).at(0), sweep, {});
}

std::string assembly(const std::string& text, const compiler::cpu::Target& target) {
  return generate(kernel_of(text), target, compiler::cpu::Output::assembly);
}

TEST(Plan, StoresInPlaceWhereTheSizeIsKnown) {
  EXPECT_THAT(strategies("|v: vec[i32]| map(v, |x| x + 1)"), ElementsAre(Strategy::store));
  EXPECT_THAT(strategies("|v: vec[i32], w: vec[i32]| flatten(map(v, |x| map(w, |y| x * y)))"),
              ElementsAre(Strategy::store));
  EXPECT_THAT(strategies("|v: vec[i32]| filter(v, |x| x > 1)"), ElementsAre(Strategy::append));
}

TEST(Plan, ReplaysAWholePartitionAndStagesAResumedOne) {
  const std::string loop = "for(v, partitioner[i64](4L), |b, i, x| merge(b, {x, i}))";
  EXPECT_THAT(strategies("|v: vec[i64]| result(" + loop + ")"), ElementsAre(Strategy::partition));
  EXPECT_THAT(strategies("|v: vec[i64]| result(merge(" + loop + ", {0L, 0L}))"),
              ElementsAre(Strategy::append, Strategy::append, Strategy::partition));
  expect_outcome(
      "|v: vec[i64]| result(for(v, merge(partitioner[i64](4L), {0L, 0L}), |b, i, x| merge(b, {x, i})))",
      {"[1L, 4L]"}, "error: partitioner: index 4 is outside a result of length 4 (at element 1)");
}

TEST(Plan, RunsAnIterateThatMergesAsOneKernel) {
  const std::string text = R"(|n: i64| let last = iterate({1L, {appender[i64], merger[i64, +]}}, |s|
      {{s.$0 * 2L, {merge(s.$1.$0, s.$0), merge(s.$1.$1, 1L)}}, s.$0 < n}); {last.$0, result(last.$1)})";
  EXPECT_EQ(loop_steps(text).size(), 1U);
  expect_outcome(text, {"10L"}, "{32, {[1, 2, 4, 8, 16], 5}}");
  expect_outcome("result(iterate({2, appender[i32]}, |s| {{s.$0 - 1, merge(s.$1, 6 / s.$0)}, true}).$1)", {},
                 "error: divide: an integer is divided by zero");
}

TEST(Plan, ReleasesAVectorAfterItsLastReader) {
  const std::string plan =
      engines()[1].engine->explain(ir::parse("|v: vec[i32]| let kept = filter(v, |x| x > 0); let n = "
                                             "i64(lookup(kept, 0L)); map(v, |x| i64(x) + n)"),
                                   Stage::plan);
  EXPECT_LT(plan.find("release kept"), plan.rfind("parallel for"));
}

TEST(Kernel, TheCountingRunComputesOnlyTheKey) {
  const std::string text =
      "|k: vec[i64], v: vec[f64]| result(for(zip(k, v), partitioner[f64](9L), |b, i, x| merge(b, {x.$0, "
      "exp(x.$1)})))";
  EXPECT_THAT(to_text(kernel_of(text, Sweep::count)), Not(HasSubstr("f64")));
  EXPECT_EQ(occurrences(to_text(kernel_of(text, Sweep::count)), "prefetch"), 2) << "the keys and the counts";
  EXPECT_THAT(to_text(kernel_of(text)), HasSubstr("exp"));
}

TEST(Kernel, LanesGoToTheOuterLoopOnlyIfItsInnerOneIsSteady) {
  EXPECT_THAT(to_text(kernel_of("|v: vec[i32], w: vec[i32]| map(v, |x| sum(map(w, |y| x * y)))")),
              ContainsRegex("\n%[0-9]+: i64 = lane_for"));
  EXPECT_THAT(to_text(kernel_of("|v: vec[vec[i32]]| map(v, |r| sum(r))")),
              ContainsRegex("\n  %[0-9]+: i64 = lane_for"));
}

TEST(Kernel, ACheapBranchBecomesASelect) {
  const auto branches = [](const std::string& choice) {
    return occurrences(to_text(kernel_of("|v: vec[i32]| map(v, |x| " + choice + ")")), " if ");
  };
  const std::string cheap = "if(x > 0 && x < 9, x * 2, x - 1)";
  EXPECT_EQ(branches(cheap), branches("x * 2"));
  EXPECT_THAT(to_text(kernel_of("|v: vec[i32]| map(v, |x| " + cheap + ")")), HasSubstr("select"));
  EXPECT_EQ(branches("if(x > 0, 9 / x, x)"), branches("x * 2") + 1);
}

TEST(Kernel, AProvedLookupHasNoCheck) {
  const auto text = [](const std::string& condition) {
    return to_text(
        kernel_of("|v: vec[i64], t: vec[i32]| map(v, |k| if(" + condition + ", lookup(t, k), 0))"));
  };
  EXPECT_THAT(text("k >= 0L && k < len(t)"), Not(HasSubstr("bounded")));
  EXPECT_THAT(text("k < len(t)"), HasSubstr("bounded"));
}

TEST(Kernel, LanesThatShareAKeyReadADirectTableOnce) {
  const std::string text = to_text(kernel_of("|v: vec[i64], d: dict[i64, i64]| map(v, |k| find(d, k))"));
  EXPECT_EQ(occurrences(text, "i32 = load"), 2) << "one for all lanes, and one for each";
}

int prefetches(const std::string& text) { return occurrences(to_text(kernel_of(text)), "prefetch"); }

TEST(Kernel, PrefetchesTheInputsThatItReads) {
  EXPECT_EQ(prefetches("|v: vec[f64], w: vec[i32]| sum(map(zip(v, w), |x| x.$0 * f64(x.$1)))"), 2);
  EXPECT_EQ(prefetches("|v: vec[{f64, i32, i64}]| sum(map(v, |x| x.$0))"), 1);
}

TEST(Kernel, PrefetchesALookupOnlyIfItsIndexIsQuickToForesee) {
  const auto with_index = [](const std::string& index) {
    return prefetches("|v: vec[i64], t: vec[i64]| map(v, |k| lookup(t, " + index + "))");
  };
  EXPECT_EQ(with_index("let j = k * 3L; j * j"), 2);
  EXPECT_EQ(with_index("100L / k"), 1);
  EXPECT_EQ(with_index("lookup(t, k)"), 2);
}

TEST(Kernel, PrefetchesBothKindsOfIndexAndTheTargetsOfMerges) {
  EXPECT_EQ(prefetches("|v: vec[i64], d: dict[i64, i32]| map(v, |k| find(d, k))"), 4);
  EXPECT_EQ(
      prefetches(
          "|v: vec[i64], t: vec[f64]| result(for(v, vecmerger[f64, +](t), |b, i, k| merge(b, {k, 1.0})))"),
      2);
}

TEST(Kernel, PrefetchesTheRangeThatAnInnerLoopWillRead) {
  const auto with_index = [](const std::string& index) {
    return prefetches(
        "|v: vec[i64], t: vec[f32], n: i64| flatten(map(v, |k| map(rangeiter(0L, n, 1L), |j| lookup(t, " +
        index + "))))");
  };
  EXPECT_EQ(with_index("k * n + j"), 1);
  EXPECT_EQ(with_index("(k * n + j) / n"), 0);
}

TEST(Kernel, LanesTakeTurnsAtAVecmergerUnlessTheirKeysAreNeighbours) {
  const auto with_key = [](const std::string& key) {
    return to_text(kernel_of("|v: vec[i64]| result(for(v, vecmerger[i64, +](v), |b, i, x| merge(b, {" + key +
                             ", x})))"));
  };
  EXPECT_THAT(with_key("i - 1L"), Not(HasSubstr("each_lane")));
  EXPECT_THAT(with_key("x"), HasSubstr("each_lane"));
  EXPECT_THAT(with_key("i & 1L"), HasSubstr("each_lane"));
}

TEST(Kernel, AnInnerLoopKeepsNoTotalsInLanes) {
  EXPECT_THAT(to_text(kernel_of("|v: vec[vec[i64]]| result(for(v, dictmerger[i64, i64, +], |b, i, r| for(r, "
                                "b, |c, j, x| merge(c, {x, i}))))")),
              Not(HasSubstr("declare[")));
}

TEST(Kernel, FewGroupsAreTotalledInLanesUnlessOrderMatters) {
  const auto with_combiner = [](const std::string& combiner) {
    return to_text(kernel_of("|v: vec[i64]| result(for(v, dictmerger[i64, i64, " + combiner +
                             "], |b, i, x| merge(b, {x, i})))"));
  };
  EXPECT_THAT(with_combiner("+"), HasSubstr("declare[16]"));
  EXPECT_THAT(with_combiner("associative(0L, |a: i64, b: i64| if(b == 0L, a, b))"),
              Not(HasSubstr("declare[")));
}

// These make code for CPUs other than this one, and do not run it.
const char* const kFilteredGather =
    "|v: vec[i64], t: vec[f64]| filter(map(v, |i| log(lookup(t, i))), |x| x > 0.0)";

TEST(Emitter, UsesAvx512) {
  const std::string code = assembly(kFilteredGather, {"x86-64-v4", "", 512, 16});
  EXPECT_THAT(code, ContainsRegex("vgatherqpd[^\n]*zmm"));
  EXPECT_THAT(code, ContainsRegex("vcompresspd[^\n]*zmm"));
  EXPECT_THAT(code, Not(ContainsRegex("vcompresspd[^\n]*[(]"))) << "it compresses in registers";
  // Sixteen doubles make two calls, in the whole groups and again in the last.
  EXPECT_EQ(occurrences(code, "Sleef_finz_logd8_u10avx512f"), 4);
}

TEST(Emitter, UsesAvx2) {
  const std::string code = assembly(kFilteredGather, {"x86-64-v3", "", 256, 8});
  EXPECT_THAT(code, ContainsRegex("vgatherqpd[^\n]*ymm"));
  EXPECT_THAT(code, ContainsRegex("vperm(d|ps)[^\n]*ymm"));
  EXPECT_THAT(code, HasSubstr("Sleef_finz_logd4_u10avx2"));
  EXPECT_THAT(code, Not(HasSubstr("zmm")));
}

TEST(Emitter, LoadsInTurnWithNoBranchWhereGathersAreSlow) {
  const std::string slow = assembly(kFilteredGather, {"znver3", "", 256, 8});
  EXPECT_THAT(slow, Not(HasSubstr("gather")));
  EXPECT_LE(occurrences(slow, "\tj"), occurrences(assembly(kFilteredGather, {"skylake", "", 256, 8}), "\tj"));
}

TEST(Emitter, KeepsMasksWideOnAvx2) {
  const std::string code = assembly(
      "|v: vec[f64], w: vec[i32]| sum(map(zip(v, w), |x| if(x.$1 > 0, if(x.$0 > 1.0, log(x.$0), 1.0), 2.0)))",
      {"x86-64-v3", "", 256, 8});
  EXPECT_THAT(code, HasSubstr("vblendvpd"));
  EXPECT_THAT(code, Not(ContainsRegex("vpsllw|vpmovzxw|vpunpckhwd")));
}

TEST(Emitter, StoresTheLastGroupWithNoMaskOnAvx2) {
  const std::string code = assembly("|v: vec[i32]| map(v, |x| x + 1)", {"x86-64-v3", "", 256, 8});
  EXPECT_THAT(code, ContainsRegex("vpmaskmovd\t[^%]*[(]")) << "it loads under one";
  EXPECT_THAT(code, Not(ContainsRegex("maskmov[a-z]*\t%")));
}

TEST(Emitter, UsesSse) {
  const std::string code = assembly(kFilteredGather, {"x86-64-v2", "", 128, 4});
  EXPECT_THAT(code, ContainsRegex("cmp(lt|nle)pd"));
  EXPECT_THAT(code, HasSubstr("Sleef_cinz_logd2_u10sse4"));
  EXPECT_THAT(code, Not(HasSubstr("ymm")));
}

}  // namespace
}  // namespace spotweld::testing

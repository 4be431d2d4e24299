// Random programs, run by the interpreter and by the JIT. docs/testing.md gives the settings of a long run.

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <set>
#include <variant>

#include "ir/combiner.h"
#include "tests/differential/batches.h"
#include "tests/differential/campaign.h"
#include "tests/differential/crashes.h"
#include "tests/differential/generator.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using ::testing::HasSubstr;

constexpr std::uint64_t kQuickPrograms = 200;
constexpr std::uint64_t kQuickGpuPrograms = 60;
constexpr std::uint64_t kQuickBatchPrograms = 100;
constexpr std::uint64_t kProgramsPerReport = 1000;

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text == nullptr ? fallback : std::stoull(text);
}

using Judging = std::function<Verdict(const Sample&, const Setup&)>;

void expect_agreement(const Judging& judging, Setup (*setup_for)(std::uint64_t), std::uint64_t usual_count) {
  const std::uint64_t first = setting("SPOTWELD_DIFFERENTIAL_SEED", 0);
  const std::uint64_t count = setting("SPOTWELD_DIFFERENTIAL_PROGRAMS", usual_count);
  const bool is_isolated = setting("SPOTWELD_DIFFERENTIAL_ISOLATE", 0) != 0;
  Campaign campaign([&](const Trial& trial) {
    const auto judge = [&] { return judging(trial.sample, trial.setup); };
    return is_isolated ? judge_apart(judge) : judge();
  });
  for (std::uint64_t done = 1; done <= count; ++done) {
    const std::uint64_t seed = first + done - 1;
    if (const auto finding = campaign.run(seed, setup_for(seed))) ADD_FAILURE() << describe(*finding);
    if (done % kProgramsPerReport == 0 || done == count)
      std::cout << "seeds " << first << " to " << seed << ", " << campaign.summary() << '\n' << std::flush;
  }
  if (count >= kQuickPrograms) {
    EXPECT_GE(campaign.succeeded(), count * 3 / 4)
        << "too many programs fail for the comparison to mean much";
    EXPECT_GE(campaign.failed_alike(), count / 50) << "too few programs fail to compare the failures";
  }
}

TEST(Differential, TheJitAgreesWithTheInterpreter) {
  Referee referee;
  expect_agreement(std::bind_front(&Referee::judge, &referee), random_setup, kQuickPrograms);
}

TEST(Differential, TheBatchAgreesWithTheInterpreter) {
  expect_agreement(judge_in_batches, random_setup, kQuickBatchPrograms);
}

TEST(Differential, TheGpuAgreesWithTheInterpreter) {
  Referee referee;
  expect_agreement(std::bind_front(&Referee::judge, &referee), random_gpu_setup, kQuickGpuPrograms);
  EXPECT_GT(referee.gpu_launches(), 0);
}

/// What the programs of the quick run hold.
struct Census {
  std::set<std::size_t> nodes;
  std::set<Type::Kind> types;
  std::set<BuilderKind> builders;
  std::set<Type::Kind> keys;
  std::set<bool> custom_combiners_commute;
  std::set<BinaryOp> operators;

  void add(const Expr& node) {
    nodes.insert(node.data().node.index());
    types.insert(node.type().kind());
    if (const auto* binary = node.as<Binary>()) operators.insert(binary->op);
    const BuilderType* builder = as_builder(node.type());
    if (builder == nullptr) return;
    builders.insert(builder->kind);
    if (has_key_type(builder->kind)) keys.insert(builder->key.kind());
    if (builder->combiner.custom != nullptr)
      custom_combiners_commute.insert(builder->combiner.is_commutative());
  }
};

template <class Enum>
std::size_t count_up_to(Enum last) {
  return static_cast<std::size_t>(last) + 1;
}

TEST(Differential, TheQuickRunHoldsTheWholeLanguage) {
  Census census;
  for (std::uint64_t seed = 0; seed < kQuickPrograms; ++seed)
    for_each_node(generate_sample(seed).program.body, [&](const Expr& node) { census.add(node); });
  // Only a lazy graph has inputs.
  EXPECT_TRUE(census.nodes.insert(Node(Input{nullptr, ScalarKind::i64}).index()).second);
  EXPECT_THAT(census.nodes, ::testing::SizeIs(std::variant_size_v<Node>));
  using enum Type::Kind;
  EXPECT_EQ(census.types.size(), count_up_to(simd));
  EXPECT_EQ(census.builders.size(), count_up_to(BuilderKind::group));
  EXPECT_EQ(census.operators.size(), count_up_to(BinaryOp::pow));
  EXPECT_THAT(census.keys, ::testing::IsSupersetOf({scalar, structure, vector, string, nullable}));
  EXPECT_EQ(census.custom_combiners_commute.size(), 2U);
}

TEST(Differential, ASeedGivesOneSample) {
  EXPECT_EQ(describe(generate_sample(7)), describe(generate_sample(7)));
  EXPECT_NE(describe(generate_sample(7)), describe(generate_sample(8)));
}

TEST(Differential, ACrashNamesItsSeed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Campaign campaign([](const Trial&) -> Verdict { std::abort(); });
  EXPECT_DEATH(campaign.run(41, {}), "a signal ended the run at seed 41");
}

TEST(Differential, AChildProcessReportsItsVerdictOrItsCrash) {
  const Verdict reported = judge_apart([] { return Verdict{true, Objection{"rule", "two\nlines"}}; });
  EXPECT_TRUE(reported.program_fails);
  EXPECT_EQ(reported.objection.value().rule, "rule");
  EXPECT_EQ(reported.objection.value().evidence, "two\nlines");
  EXPECT_FALSE(judge_apart([] { return Verdict(); }).objection);
  const Verdict crashed = judge_apart([] { return Verdict{std::raise(SIGKILL) == 0, std::nullopt}; });
  EXPECT_THAT(crashed.objection.value().rule, HasSubstr("crashes"));
}

}  // namespace
}  // namespace spotweld::testing

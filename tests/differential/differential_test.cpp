// Random programs, run by the interpreter and by the JIT. docs/testing.md gives the settings of a long run.

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <set>
#include <variant>

#include "ir/core/combiner.h"
#include "ir/core/logical_type.h"
#include "ir/core/spelling.h"
#include "ir/interpreter/combine.h"
#include "ir/ops/scalar/notation.h"
#include "ir/text/lexer.h"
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
constexpr std::uint64_t kQuickSpillingPrograms = 100;
// For so many programs, there is one more with axes.
constexpr std::uint64_t kShareWithAxes = 4;
constexpr std::uint64_t kCensusPrograms = 5000;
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
  const auto run = [&](std::uint64_t from, std::uint64_t programs) {
    for (std::uint64_t done = 1; done <= programs; ++done) {
      const std::uint64_t seed = from + done - 1;
      if (const auto finding = campaign.run(seed, setup_for(seed))) ADD_FAILURE() << describe(*finding);
      if (done % kProgramsPerReport == 0 || done == programs)
        std::cout << "seeds " << from << " to " << seed << ", " << campaign.summary() << '\n' << std::flush;
    }
  };
  run(first, count);
  if (first < kFirstSeedWithAxes) run(kFirstSeedWithAxes + first / kShareWithAxes, count / kShareWithAxes);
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

TEST(Differential, SpillingAgreesWithTheInterpreter) {
  Referee referee;
  expect_agreement(std::bind_front(&Referee::judge, &referee), random_spilling_setup, kQuickSpillingPrograms);
  std::cout << referee.spilling_runs() << " runs spilled, and " << referee.unfit_runs() << " did not fit\n";
  EXPECT_GT(referee.spilling_runs(), 4 * referee.unfit_runs());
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
  for (std::uint64_t i = 0; i < kQuickPrograms / kShareWithAxes; ++i)
    for_each_node(generate_sample(kFirstSeedWithAxes + i).program.body,
                  [&](const Expr& node) { census.add(node); });
  // Only a lazy graph has inputs.
  EXPECT_TRUE(census.nodes.insert(Node(Input{nullptr, ScalarKind::i64}).index()).second);
  EXPECT_THAT(census.nodes, ::testing::SizeIs(std::variant_size_v<Node>));
  using enum Type::Kind;
  EXPECT_EQ(census.types.size(), count_up_to(logical));
  EXPECT_EQ(census.builders.size(), count_up_to(BuilderKind::group));
  EXPECT_EQ(census.operators.size(), count_up_to(BinaryOp::pow));
  EXPECT_THAT(census.keys, ::testing::IsSupersetOf({scalar, structure, vector, string, nullable, logical}));
  EXPECT_EQ(census.custom_combiners_commute.size(), 2U);
}

/// A logical type's name, with decimals told apart by their width.
std::string family_of(const Type& type) {
  const bool is_wide = type.is(LogicalKind::decimal) && type.logical().precision > kMostNarrowDigits;
  return (is_wide ? "wide " : "") + std::string(name_of(type.logical().kind));
}

/// Adds a phrase for each thing that `node` does with logical types, accumulators or `require`.
void add_features(const Expr& node, std::set<std::string>& features) {
  const auto add = [&](const std::string& use, const Type& type) {
    if (type.non_null().is_logical()) features.insert({use, use + " " + family_of(type.non_null())});
  };
  const Type& type = node.type();
  if (node.as<Variable>() != nullptr && type.is_vector())
    add(type.element().is_nullable() ? "nullable column" : "column", type.element());
  if (node.as<As>() != nullptr) add("computed", type);
  if (const auto* hashed = node.as<Hash>()) add("hashed", hashed->key.type());
  if (const auto* found = node.as<Find>()) add("sought", found->key.type());
  if (node.as<Sort>() != nullptr && holds(type, Type::Kind::logical)) features.insert("sorted");
  if (const auto* check = node.as<Check>(); check != nullptr && check->is_droppable)
    features.insert("require " + check->failure.operation);
  const BuilderType* builder = as_builder(type);
  if (builder == nullptr) return;
  if (has_key_type(builder->kind)) add("key", builder->key);
  const CustomCombiner* custom = builder->combiner.custom.get();
  if (custom == nullptr) return;
  const std::string kind(name_of(builder->kind));
  if (custom->finish) features.insert(custom->name + " in " + kind);
  if (custom->finish) add(custom->name + " of", builder->value);
  const ir::Value start = identity(*builder);
  if (!custom->has_true_identity && flatten(combine(*builder, start, start)) != flatten(start))
    features.insert("no identity in " + kind);
}

TEST(Differential, ProgramsHoldEveryLogicalTypeAndAccumulator) {
  std::set<std::string> features;
  for (std::uint64_t seed = 2; seed < kCensusPrograms; seed += 3)
    for_each_node(generate_sample(seed).program.body,
                  [&](const Expr& node) { add_features(node, features); });
  const auto expect = [&](const std::vector<std::string>& firsts, const std::vector<std::string>& lasts) {
    for (const std::string& first : firsts) {
      for (const std::string& last : lasts) EXPECT_TRUE(features.contains(first + last)) << first << last;
    }
  };
  expect({"column ", "nullable column ", "computed ", "key "},
         {"i128", "f16", "decimal", "wide decimal", "date", "time", "timestamp", "duration", "interval",
          "enum", "uuid"});
  expect({"hashed", "sought", "sorted"}, {""});
  expect({"require "}, {"generated", "cast", "add", "subtract", "multiply"});
  expect({"+ of ", "mean of "}, {"decimal", "wide decimal", "i128", "f16", "duration", "interval"});
  expect({"+ in ", "* in ", "mean in ", "no identity in "}, {"merger", "scanner", "vecmerger", "dictmerger"});
}

TEST(Differential, ALogicalValueIsTheLiteralThatItPrintsAs) {
  Chance chance(1);
  for (int round = 0; round < 3000; ++round) {
    chance.choose_logical_types();
    const Type type = chance.logical_type();
    const ir::Value value = chance.value(type);
    const std::string text = type.to_string() + "(" + text::quote(ops::format_value(value, type)) + ")";
    const Lambda parsed = parse(text);
    ASSERT_EQ(parsed.body.type(), type) << text;
    if (show(value, type) == "nan") continue;
    ASSERT_TRUE(flatten(interpret(parsed, {})) == flatten(value)) << text;
  }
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

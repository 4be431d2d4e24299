#include <algorithm>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;
using Passes = std::vector<std::string>;

std::vector<StepProfile> loops_in(const Profile& profile) {
  std::vector<StepProfile> loops;
  std::ranges::copy_if(profile.steps, std::back_inserter(loops),
                       [](const StepProfile& step) { return step.action.starts_with("parallel for"); });
  return loops;
}

void expect_steps_of(const std::string& plan, const Profile& profile) {
  ASSERT_FALSE(profile.steps.empty());
  std::size_t at = 0;
  for (const StepProfile& step : profile.steps) {
    const std::string indent(2 * static_cast<std::size_t>(step.depth), ' ');
    at = plan.find('\n' + indent + step.name + " = " + step.action + '\n', at);
    ASSERT_NE(at++, std::string::npos) << step.name << " is not next in\n" << plan;
  }
}

SPOTWELD_ON_EVERY_BACKEND(Profiles);

TEST_P(Profiles, TimeEachPhaseAndLeaveTheResultAsItIs) {
  const auto values = array<int>({1, 2, 3});
  Profile profile;
  const auto [total, doubled] = context().evaluate({.profile = &profile}, sum(values), values * 2);
  EXPECT_EQ(total, 6);
  EXPECT_THAT(doubled, ::testing::ElementsAre(2, 4, 6));
  EXPECT_GT(profile.encode_seconds, 0);
  EXPECT_GT(profile.compile_seconds, 0);
  EXPECT_GT(profile.run_seconds, 0);
  EXPECT_GT(profile.decode_seconds, 0);
  EXPECT_EQ(profile.steps.empty(), context().options().device == Device::interpreter);
}

TEST_P(Profiles, AFailedRunLeavesOneAsItWas) {
  Profile profile = {.run_seconds = -1};
  const auto divide = [&] { return context().evaluate({.profile = &profile}, 1 / array<int>({0})); };
  EXPECT_THAT(divide, fails_with(ErrorCode::division_by_zero, "zero"));
  EXPECT_EQ(context().evaluate(sum(array<int>({1}))), 1);
  EXPECT_EQ(profile.run_seconds, -1);
}

TEST_P(Profiles, AnUnknownPassIsRefused) {
  const auto call = [] { return context().evaluate({.passes = Passes{"magic"}}, lazy(1)); };
  EXPECT_THAT(call, fails_with(ErrorCode::invalid_value, "there is no pass 'magic'"));
}

TEST(Profile, ThePassesOfOneCallHoldForThatCallAlone) {
  const Context context;
  const auto total = sum(array<int>({1, 2, 3}) * 2);
  Profile profile;
  EXPECT_EQ(context.evaluate({.passes = Passes(), .profile = &profile}, total), 12);
  EXPECT_EQ(loops_in(profile).size(), 2);
  expect_steps_of(Context({.passes = Passes()}).explain(total), profile);
  EXPECT_EQ(context.evaluate({.profile = &profile}, total), 12);
  EXPECT_EQ(loops_in(profile).size(), 1);
  expect_steps_of(context.explain(total), profile);
}

TEST(Profile, CountsRowsAndBytes) {
  const Program program = compile("|v: vec[i32], k: i32| map(filter(v, |x| x < k), |x| {f64(x), [x, x]})");
  const std::vector<int> values = {5, 1, 7, 2, 3};
  Profile profile;
  EXPECT_EQ(program.run({.profile = &profile}, std::vector{detail::view_range(values), Value(4)})[0].size(),
            3);
  const std::vector<StepProfile> loops = loops_in(profile);
  ASSERT_EQ(loops.size(), 1);
  EXPECT_EQ(loops[0].runs, 1);
  EXPECT_EQ(loops[0].rows_in, 5);
  EXPECT_EQ(loops[0].rows_out, 3);
  EXPECT_EQ(loops[0].bytes_in, 5 * 4 + 4);
  // A float and two integers for each row, and an offset of either width.
  EXPECT_THAT(loops[0].bytes_out, ::testing::AnyOf(3 * (8 + 8 + 4), 3 * (8 + 8 + 8)));
}

TEST(Profile, ADictionarysRowsAreItsEntries) {
  const Program program =
      compile("|v: vec[i64]| result(for(v, dictmerger[i64, i64, +], |b, i, x| merge(b, {x % 2L, x})))");
  const std::vector<std::int64_t> values = {1, 2, 3, 4, 5};
  Profile profile;
  EXPECT_EQ(program.run({.profile = &profile}, std::vector{detail::view_range(values)})[0].size(), 2);
  EXPECT_EQ(loops_in(profile).at(0).rows_out, 2);
}

TEST(Profile, AddsUpRepeatsAndListsWhatNeverRan) {
  const Program program = compile(R"(|v: vec[i64], n: i64|
    if(n > 0L,
       iterate({v, n}, |s| {{map(s.$0, |x| x + s.$1), s.$1 - 1L}, s.$1 > 1L}).$0,
       map(v, |x| x / n)))");
  const std::vector<std::int64_t> values = {1, 2, 3};
  Profile profile;
  const Value result =
      program.run({.profile = &profile}, std::vector{detail::view_range(values), Value(std::int64_t{4})})[0];
  EXPECT_THAT(result.as<Vec<std::int64_t>>(), ::testing::ElementsAre(11, 12, 13));
  expect_steps_of(program.explain(), profile);
  const std::vector<StepProfile> loops = loops_in(profile);
  ASSERT_EQ(loops.size(), 2);
  EXPECT_EQ(loops[0].depth, 2);
  EXPECT_EQ(loops[0].runs, 4);
  EXPECT_EQ(loops[0].rows_in, 12);
  EXPECT_EQ(loops[0].bytes_out, 12 * 8);
  EXPECT_EQ(loops[1].runs, 0);
  const auto branch =
      std::ranges::find_if(profile.steps, [](const auto& step) { return step.action.starts_with("if"); });
  ASSERT_NE(branch, profile.steps.end());
  EXPECT_GE(branch->run_seconds, loops[0].run_seconds);
  EXPECT_GE(profile.run_seconds, branch->run_seconds);
}

TEST(Profile, OnlyTheFirstRunOfAStepCompiles) {
  const Context context({.threads = 2});
  // The chunks are joined by one of the runtime's own programs, whose kernel counts for the step too.
  const auto table = concat(array<int>({1}), array<int>({2}));
  const auto total = sum(gather(table, iota(100'000) % 2));
  Profile cold;
  Profile warm;
  EXPECT_EQ(context.evaluate({.profile = &cold}, total), 150'000);
  EXPECT_EQ(context.evaluate({.profile = &warm}, total), 150'000);
  ASSERT_FALSE(loops_in(cold).empty());
  for (const StepProfile& loop : loops_in(cold)) EXPECT_GT(loop.compile_seconds, 0);
  for (const StepProfile& step : warm.steps) EXPECT_EQ(step.compile_seconds, 0) << step.name;
  EXPECT_GE(cold.compile_seconds, context.statistics().compile_seconds);
}

TEST(Profile, ThreadsThatShareAContextEachGetTheirOwn) {
  const Context context({.threads = 2});
  std::vector<std::jthread> callers;
  for (std::int64_t caller = 1; caller <= 4; ++caller) {
    callers.emplace_back([&context, length = caller * 50'000] {
      for (int call = 0; call < 10; ++call) {
        Profile profile;
        const auto total = sum(iota(length) % 2);
        EXPECT_EQ(context.evaluate({.profile = call % 2 == 0 ? &profile : nullptr}, total), length / 2);
        std::int64_t rows = 0;
        for (const StepProfile& loop : loops_in(profile)) rows += loop.rows_in;
        EXPECT_EQ(rows, call % 2 == 0 ? length : 0);
      }
    });
  }
}

TEST(Profile, PrintsAsATable) {
  const Profile profile = {0.001,
                           0.02,
                           0.3,
                           0.0004,
                           {{"last", "repeat from s = v", 0, 1, 0.25, 0.0125, 0, 1000, 0, 8000},
                            {"next", "parallel for s", 1, 10, 0.2, 0.0125, 10'000, 10'000, 80'000, 80'000}}};
  EXPECT_EQ(profile.to_string(),
            "step    runs   run ms  compile ms  rows in  rows out  bytes in  bytes out  action\n"
            "last       1  250.000      12.500        0      1000         0       8000  repeat from s = v\n"
            "  next    10  200.000      12.500    10000     10000     80000      80000  parallel for s\n"
            "encode 1.000 ms, compile 20.000 ms, run 300.000 ms, decode 0.400 ms\n");
}

TEST(Profile, ALongActionIsCutBetweenCharacters) {
  const Profile profile = {.steps = {{.action = std::string(47, 'a') + "éé"}}};
  EXPECT_THAT(profile.to_string(), HasSubstr(std::string(47, 'a') + "...\n"));
}

}  // namespace
}  // namespace spotweld::testing

#include <thread>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Each takes `n`, which is 2^61, and would run for years.
const std::vector<std::string> kEndless = {
    "iterate(n, |x| {x * 3L + 1L, n > 0L})",
    "map([n, 1L, 2L], |y| iterate(y, |x| {x * 3L + 1L, y > 2L}))",
    "sum(map(rangeiter(0L, n, 1L), |x| x * x ^ n))",
    "map([n, n], |m| sum(map(rangeiter(0L, m, 1L), |x| x * x ^ m)))",
    R"(let v = map(rangeiter(0L, 999L, 1L), |x| x ^ n); let f = |g| sum(map(v, g));
       map([1L], |s| f(|a| f(|b| f(|c| f(|d| f(|e| f(|h| (a * b + c) * (d + e) ^ h * s))))))))",
    "iterate([n], |v| {map(v, |x| x + 1L), n > 0L})",
    "sort([1L, 2L], |a, b| i32(iterate(a, |x| {x * 3L + b, n > 0L})))",
};

class Stopping : public ::testing::TestWithParam<Options> {
 protected:
  static void expect_stop(const std::function<Control()>& make_control, ErrorCode code,
                          const std::string& message) {
    const Context context(GetParam());
    const std::vector<Value> arguments = {Value(std::int64_t{1} << 61)};
    for (const std::string& body : kEndless) {
      SCOPED_TRACE(body);
      const Program program = context.compile("|n: i64| " + body);
      EXPECT_THAT([&] { static_cast<void>(program.run({.control = make_control()}, arguments)); },
                  fails_with(code, message));
    }
    EXPECT_EQ(context.evaluate(sum(iota(5))), 10);
  }
};

INSTANTIATE_TEST_SUITE_P(On, Stopping,
                         ::testing::Values(Options{.device = Device::interpreter},
                                           Options{.threads = 1, .vector_bits = 128}, Options{.threads = 3}),
                         [](const auto& each) { return "Threads" + std::to_string(each.param.threads); });

TEST_P(Stopping, AnotherThreadCancelsAnEndlessLoop) {
  std::atomic<bool> cancelled = false;
  std::jthread canceller;
  const auto soon = [&] {
    canceller = {};
    cancelled = false;
    canceller = std::jthread([&] {
      std::this_thread::sleep_for(150ms);
      cancelled = true;
    });
    return Control{.cancelled = &cancelled};
  };
  expect_stop(soon, ErrorCode::cancelled, "cancelled");
}

TEST_P(Stopping, ADeadlineEndsAnEndlessLoop) {
  expect_stop([] { return Control{.deadline = Clock::now() + 100ms}; }, ErrorCode::deadline_exceeded,
              "deadline");
}

// A hundred reports cannot come before the loops have begun.
TEST_P(Stopping, ProgressIsReportedFromInsideAnEndlessLoop) {
  const auto patient = [] {
    return Control{.on_progress = [reports = 0](const Progress&) mutable { return ++reports < 100; },
                   .progress_interval = 0ms};
  };
  expect_stop(patient, ErrorCode::cancelled, "cancelled");
}

SPOTWELD_ON_EVERY_BACKEND(Controls);

TEST_P(Controls, ACallThatIsCancelledAlreadyDoesNothing) {
  const std::atomic<bool> cancelled = true;
  EXPECT_THAT([&] { context().evaluate({.control = {.cancelled = &cancelled}}, sum(iota(5))); },
              fails_with(ErrorCode::cancelled, "run: "));
}

TEST_P(Controls, ARepeatOfLoopsStopsBetweenThem) {
  const Program program = context().compile("|n: i64| iterate([n], |v| {map(v, |x| x + 1L), n > 0L})");
  int reports = 0;
  const Control control{.on_progress = [&](const Progress&) { return ++reports < 20; },
                        .progress_interval = 0ms};
  EXPECT_THAT(
      [&] { static_cast<void>(program.run({.control = control}, std::vector{Value(std::int64_t{1})})); },
      fails_with(ErrorCode::cancelled, "cancelled"));
  EXPECT_EQ(reports, 20);
}

TEST_P(Controls, TheLongestIntervalNeverPasses) {
  const Control control{.on_progress = [](const Progress&) { return false; },
                        .progress_interval = std::chrono::nanoseconds::max()};
  EXPECT_EQ(context().evaluate({.control = control}, sum(iota(5))), 10);
}

TEST(Scope, HoldsForCallsWithNoControlOfTheirOwnUntilItEnds) {
  std::atomic<bool> cancelled = false;
  {
    const ControlScope scope({.cancelled = &cancelled});
    EXPECT_EQ(evaluate(sum(iota(5))), 10);
    cancelled = true;
    EXPECT_THAT([] { return persist(iota(5) + 1); }, fails_with(ErrorCode::cancelled, "cancelled"));
  }
  EXPECT_EQ(evaluate(sum(iota(5))), 10);
}

TEST(Progress, CountsTheRowsOfEachLoop) {
  constexpr std::int64_t kRows = 1'000'000;
  std::vector<Progress> seen;
  const Control control{
      .on_progress = [&](const Progress& progress) { return seen.emplace_back(progress).seconds >= 0; },
      .progress_interval = 0ms};
  EXPECT_EQ(Context({.threads = 1}).evaluate({.control = control}, sum(iota(kRows))),
            kRows * (kRows - 1) / 2);
  EXPECT_TRUE(std::ranges::is_sorted(seen, {}, &Progress::rows_done));
  EXPECT_TRUE(std::ranges::any_of(
      seen, [](const Progress& one) { return one.rows_done > 0 && one.rows_done < kRows; }));
  EXPECT_EQ(seen.back().rows, kRows);
  EXPECT_EQ(seen.back().loops, 1);
}

TEST(Progress, WhatItsCallbackThrowsReachesTheCaller) {
  struct Own {};
  int reports = 0;
  const Control control{.on_progress = [&](const Progress&) { return ++reports < 10 ? true : throw Own(); },
                        .progress_interval = 0ms};
  const Program program = Context({.threads = 1}).compile("|n: i64| iterate(n, |x| {x + 1L, n > 0L})");
  EXPECT_THROW(static_cast<void>(program.run({.control = control}, std::vector{Value(std::int64_t{1})})),
               Own);
}

}  // namespace
}  // namespace spotweld::testing

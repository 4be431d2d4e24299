#include <atomic>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using namespace std::chrono_literals;

std::vector<double> sines(std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = std::sin(static_cast<double>(i));
  return values;
}

// One kernel of about five times so many statements.
std::string long_formula(int terms) {
  std::string text = "|v: vec[i64]| sum(map(v, |x0| ";
  for (int i = 1; i <= terms; ++i)
    text +=
        fmt::format("let x{0} = (x{1} ^ (x{1} >> {2}L)) * {3}L + {0}L; ", i, i - 1, i % 31 + 1, 2 * i + 1);
  return text + fmt::format("x{}))", terms);
}

TEST(Tiers, ASmallCallNeverReachesLlvm) {
  const Context context({.tier = Tier::automatic});
  EXPECT_EQ(context.compile("|v: vec[i64]| sum(map(v, |x| x * x))")(std::vector<std::int64_t>{3, 4})[0]
                .as<std::int64_t>(),
            25);
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
  EXPECT_EQ(context.statistics().kernels_promoted, 0);
}

TEST(Tiers, ALargeCallMovesOnBetweenMorselsWithTheSameBits) {
  const Array<double> values = array(sines(5'000'000));
  const auto total = sum(sqrt(values * values + 1.0) / (values + 3.0));
  const Context automatic({.threads = 2, .tier = Tier::automatic});
  const double found = automatic.evaluate(total);
  EXPECT_EQ(automatic.statistics().kernels_promoted, 1);
  EXPECT_EQ(found, Context({.tier = Tier::optimized}).evaluate(total));
  EXPECT_EQ(found, Context({.tier = Tier::quick}).evaluate(total));
}

TEST(Tiers, ScalarCodeTakesUpTheStateOfBytecode) {
  const auto keys = map(iota(3'000'000), [](auto i) { return i * 7919L % 1009L; });
  const auto kept = filter(keys, [](auto key) { return key > 500L; });
  const auto both = tuple(AnyLazy(sum(kept)), AnyLazy(kept));
  const Context automatic({.threads = 2, .tier = Tier::automatic});
  const auto found = bytes_of(automatic.evaluate(both));
  EXPECT_GE(automatic.statistics().kernels_promoted, 1);
  EXPECT_EQ(found, bytes_of(Context({.tier = Tier::optimized}).evaluate(both)));
  EXPECT_EQ(found, bytes_of(Context({.tier = Tier::baseline}).evaluate(both)));
}

// So large a body is written once, under a mask, for whole groups of lanes and for the last.
TEST(Tiers, ALargeBodyServesEveryLength) {
  const std::string total = long_formula(200);
  const std::string text = "|v: vec[i64]| {" + total.substr(total.find("sum")) + ", " +
                           total.substr(total.find("map"), total.size() - total.find("map") - 1) + "}";
  const Program compiled = Context({.tier = Tier::optimized}).compile(text);
  const Program reference = Context({.device = Device::interpreter}).compile(text);
  for (std::vector<std::int64_t> values; values.size() < 36; values.push_back(std::ssize(values) - 9))
    EXPECT_EQ(bytes_of(compiled(values)[0]), bytes_of(reference(values)[0])) << values.size();
}

TEST(Tiers, AKernelThatIsUsedAgainIsPromoted) {
  const Context context({.tier = Tier::automatic});
  const Program program = context.compile("|v: vec[f64]| sum(map(v, |x| x * x))");
  const std::vector<double> values = sines(2000);
  const auto first = program(values)[0].as<double>();
  for (int call = 0; call < 100; ++call) ASSERT_EQ(program(values)[0].as<double>(), first);
  EXPECT_EQ(context.statistics().kernels_promoted, 1);
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
}

// As bytecode, these rounds would pass the deadline many times over.
TEST(Tiers, OneLongRowBeginsAgainAsMachineCode) {
  const Context context({.tier = Tier::automatic});
  const ControlScope scope({.deadline = std::chrono::steady_clock::now() + 20s});
  const char* rounds = "iterate({0L, 0L}, |s| {{s.$0 + 1L, s.$1 ^ s.$0}, s.$0 < n}).$1";
  constexpr std::int64_t kLast = std::int64_t{1} << 31;
  EXPECT_EQ(context.compile(std::string("|n: i64| ") + rounds)(kLast)[0].as<std::int64_t>(), kLast);
}

TEST(Tiers, MathsFunctionsHaveTheSameBitsInBoth) {
  const Array<double> values = array(sines(1000));
  const auto narrow = cast<float>(values);
  const auto all = tuple(AnyLazy(tanh(exp(values))), AnyLazy(pow(abs(values), values)), AnyLazy(cos(narrow)));
  EXPECT_EQ(bytes_of(Context({.tier = Tier::quick}).evaluate(all)),
            bytes_of(Context({.tier = Tier::optimized}).evaluate(all)));
}

TEST(Tiers, AKernelTooLargeForLlvmStaysBytecode) {
  const std::string text = long_formula(13'000);
  const std::vector<std::int64_t> values = {1, 2, 3};
  const Context context({.tier = Tier::optimized});
  const ControlScope scope({.deadline = std::chrono::steady_clock::now() + 60s});
  EXPECT_EQ(context.compile(text)(values)[0].as<std::int64_t>(),
            Context({.device = Device::interpreter}).compile(text)(values)[0].as<std::int64_t>());
}

TEST(Tiers, AWaitForLlvmStopsAndALaterCallTakesItsCode) {
  for (const int threads : {1, 2}) {
    const Context context({.threads = threads, .tier = Tier::optimized});
    const Program program = context.compile(long_formula(400));
    const std::vector<std::int64_t> values = {1, 2, 3};
    try {
      // Nothing else takes long enough to report.
      const ControlScope scope(
          {.on_progress = [&](const Progress&) { return context.statistics().kernels_compiled == 0; },
           .progress_interval = 1ms});
      program(values);
      ADD_FAILURE() << "it ran to its end";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::cancelled);
    }
    const Context quick({.tier = Tier::quick});
    EXPECT_EQ(program(values)[0].as<std::int64_t>(),
              quick.compile(long_formula(400))(values)[0].as<std::int64_t>());
    EXPECT_EQ(context.statistics().kernels_compiled, quick.statistics().kernels_compiled);
  }
}

TEST(Tiers, PlanningStopsPartwayAndCanBeTriedAgain) {
  const Context context({.tier = Tier::quick});
  Array<std::int64_t> values = array<std::int64_t>({1, 2, 3});
  for (int i = 0; i < 60; ++i) values = filter(values * 1L, [i](auto x) { return x > -i; });
  for (const int microseconds : {300, 1000, 3000}) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    EXPECT_THAT([&] { context.evaluate({.control = {.deadline = deadline}}, sum(values)); },
                ::testing::Throws<Error>(::testing::Property(&Error::code, ErrorCode::deadline_exceeded)));
  }
  EXPECT_EQ(context.statistics().programs_planned, 0);
  EXPECT_EQ(context.evaluate(sum(values)), 6);
}

TEST(Symbols, PerfIsToldOfEachKernel) {
  const std::filesystem::path map = fmt::format("/tmp/perf-{}.map", ::getpid());
  EXPECT_EQ(Context({.symbols = true}).evaluate(sum(array<std::int64_t>({1, 2, 3}))), 6);
  std::string line;
  std::getline(std::ifstream(map), line);
  std::filesystem::remove(map);
  EXPECT_THAT(line, ::testing::MatchesRegex("[0-9a-f]+ [1-9a-f][0-9a-f]+ spotweld_reduce_[0-9a-f]{8}"));
}

}  // namespace
}  // namespace spotweld::testing

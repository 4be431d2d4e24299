#include <fstream>
#include <optional>
#include <thread>

#include <unistd.h>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld {
namespace {

struct Celsius {
  double degrees;
};

}  // namespace

template <>
struct Codec<Celsius> : FixedCodec<Celsius> {
  static Type type() { return ScalarKind::f64; }
  static Value encode(const Celsius& heat) { return Value(heat.degrees + 273); }
  static Celsius decode(const Value& kelvin) { return {kelvin.as<double>() - 273}; }
};

namespace testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST(Context, RepeatedEvaluationCompilesOnceInFlatMemory) {
  const Context context;
  const auto total = sum(array<int>({1, 2, 3}) * 2);
  const auto repeat = [&](int times) {
    for (int i = 0; i < times; ++i) ASSERT_EQ(context.evaluate(total), 12);
  };
  repeat(20'000);  // Enough for a sanitizer to fill its quarantine.
  const std::int64_t before = resident_bytes();
  repeat(80'000);
  EXPECT_LT(resident_bytes() - before, 2 << 20);
  EXPECT_EQ(context.statistics().programs_planned, 1);
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
}

TEST(Context, NewDataOfTheSameLayoutCompilesNothing) {
  const Context context;
  const std::vector<double> values = {1, 2, 3, 4};
  EXPECT_EQ(context.evaluate(sum(view(values) * 2.0)), 20);
  EXPECT_EQ(context.evaluate(sum(array<double>({5}) * 3.0)), 15);
  EXPECT_EQ(context.evaluate(sum(concat(view(values), view(values)) * -1.0)), -20);
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
  EXPECT_EQ(context.evaluate(sum(view(values.data(), 2, 2) * 1.0)), 4);
  EXPECT_EQ(context.evaluate(sum(view(values.data(), 2, 3) * 1.0)), 5);
  EXPECT_EQ(context.statistics().kernels_compiled, 2);
}

TEST(Graph, ASharedValueIsBoundOnce) {
  auto x = array<std::int64_t>({1, -1});
  for (int i = 0; i < 60; ++i) x = x + x;
  EXPECT_EQ(occurrences(explain(x, Stage::ir), "for("), 60);
  EXPECT_EQ(occurrences(explain(x), "parallel for"), 1);
  EXPECT_THAT(evaluate(x), ElementsAre(std::int64_t{1} << 60, -(std::int64_t{1} << 60)));

  const auto odd = lazy(true);
  auto y = lazy(std::int64_t{1} << 61);
  for (int i = 0; i < 60; ++i) y = if_else(odd, y / 2, y / 3);
  EXPECT_EQ(evaluate(y), 2);
}

TEST(Graph, ChainsOfChoicesGrowInStep) {
  const auto shared = map(array<int>({3}), [](auto x) {
    auto a = 9 / x;
    for (int i = 0; i < 30; ++i) a = if_else(x == i, a + 1, if_else(x > i, a * 2, a));
    return a;
  });
  EXPECT_EQ(occurrences(explain(shared, Stage::ir), " / "), 1);
  EXPECT_THAT(evaluate(shared), ElementsAre(25));

  const auto table = map(array<int>({0, 299, 300}), [](auto x) {
    auto found = x / 7;
    for (int i = 0; i < 300; ++i) found = if_else(x == i, i * 2, found);
    return found;
  });
  EXPECT_THAT(evaluate(table), ElementsAre(0, 598, 42));
}

TEST(Graph, ACapturedReductionRunsOnceEvenUnderACondition) {
  const auto x = array<int>({1, -3});
  const auto dot = sum(x * array<int>({5, 1}));
  const auto scaled = map(x, [&](auto e) { return if_else(e > 0, e * dot, 0); });
  EXPECT_EQ(occurrences(explain(scaled), "parallel for"), 2);
  EXPECT_THAT(evaluate(scaled), ElementsAre(2, 0));
}

TEST(Graph, AReductionInALambdaRunsOnce) {
  const auto x = array<int>({1, 3});
  const auto shares = map(x, [&](auto e) { return e * 100 / sum(gather(x, array<int>({0, 1}))); });
  EXPECT_EQ(occurrences(explain(shares), "parallel for"), 2);
  EXPECT_THAT(evaluate(shares), ElementsAre(25, 75));
}

TEST(Graph, ALongChainIsBuiltAndDestroyedInConstantStack) {
  auto x = array<int>({1});
  for (int i = 0; i < 100'000; ++i) x = -x;
  EXPECT_EQ(x.type(), parse_type("vec[i32]"));
}

TEST(Graph, ALongChainOfNullsIsBuiltEvaluatedAndDestroyed) {
  const auto one = lazy(1);
  auto x = lazy(std::optional(0));
  for (int i = 0; i < 1000; ++i) x = x + one;
  EXPECT_EQ(evaluate(x), 1000);
  for (int i = 0; i < 20'000; ++i) x = -x;
  EXPECT_EQ(x.type(), Type::nullable(ScalarKind::i32));
}

TEST(Graph, ACapturedDictionaryIsBuiltOutsideTheLoop) {
  const auto table = dictionary(array<int>({1, 2}), array<int>({10, 20}));
  const auto found =
      map(array<int>({2, -1}), [&](auto key) { return if_else(key > 0, lookup(table, key), 0); });
  EXPECT_EQ(occurrences(explain(found), "\n  dictmerger["), 1);
  EXPECT_THAT(evaluate(found), ElementsAre(20, 0));
}

TEST(Graph, ALongChainEvaluates) {
  auto x = array<int>({0, 1});
  const auto one = lazy(1);
  for (int i = 0; i < 3000; ++i) x = x + one;
  EXPECT_THAT(evaluate(x), ElementsAre(3000, 3001));
}

TEST(Graph, AValueThatLeftItsLambdaIsRefused) {
  std::optional<Lazy<int>> escaped;
  map(array<int>({1}), [&](auto x) { return *(escaped = x); });
  EXPECT_THAT([&] { evaluate(escaped.value() + 1); }, fails_with(ErrorCode::invalid_program, "has no value"));
}

TEST(Persist, KeepsAResultForAnyContext) {
  std::vector<int> values = {1, 2};
  const Array<int> kept = Context({.device = Device::interpreter}).persist(view(values) * 2);
  values = {0, 0};
  EXPECT_EQ(evaluate(sum(kept)), 6);
}

TEST(Codec, AddsATypeOfOnesOwn) {
  const Lazy<Celsius> doubled(AnyLazy(lazy(Celsius{27})) * 2);
  EXPECT_EQ(evaluate(doubled).degrees, 327);
}

TEST(Program, IsCompiledOnceAndCalledFromManyThreads) {
  const Context context;
  const AnyLazy x = parameter("x", parse_type("vec[f64]"));
  const auto scale = parameter<double>("scale");
  const Program program = context.compile({x, scale}, {sum(sqrt(x)) * scale + 1, size(x)});
  std::vector<std::jthread> threads;
  for (int n = 1; n <= 8; ++n) {
    threads.emplace_back([&program, n] {
      const std::vector<Value> results = program(std::vector<double>(n * 20'000UL, 4.0), n);
      EXPECT_EQ(results.at(0).as<double>(), 40'000.0 * n * n + 1);
      EXPECT_EQ(results.at(1).as<std::int64_t>(), n * 20'000);
    });
  }
  threads.clear();
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
}

TEST(Program, RefusesWrongArguments) {
  const Program program = compile("|v: vec[i32], n: i8| len(v)");
  EXPECT_EQ(program(array<int>({1, 2}) + 1, 1)[0].as<std::int64_t>(), 2);
  EXPECT_THAT([&] { program(1); }, fails_with(ErrorCode::type_mismatch, "takes 2 argument(s), not 1"));
  EXPECT_THAT([&] { program(std::vector<float>(), 1); },
              fails_with(ErrorCode::type_mismatch, "'v' is vec[i32], but was given vec[f32]"));
  EXPECT_THAT([&] { program(std::vector<int>(), 1.5); },
              fails_with(ErrorCode::invalid_value, "1.5 does not fit i8"));
  const auto x = parameter<int>("width");
  EXPECT_THAT([&] { compile({}, {x}); }, fails_with(ErrorCode::invalid_program, "'width' has no value"));
  EXPECT_THAT([&] { compile({x + 1}, {x}); },
              fails_with(ErrorCode::invalid_program, "must come straight from parameter"));
}

TEST(Options, TheMemoryLimitFailsARunAndNotTheContext) {
  const Context context({.memory_limit = 1 << 20});
  const auto evens = [](std::int64_t count) {
    return filter(iota(count), [](auto i) { return i % 2 == 0; });
  };
  EXPECT_THAT([&] { context.evaluate(iota(1 << 20)); },
              fails_with(ErrorCode::out_of_memory, "memory limit of 1.049 MB"));
  EXPECT_THAT([&] { context.evaluate(evens(1 << 20)); },
              fails_with(ErrorCode::out_of_memory, "memory limit"));
  EXPECT_EQ(context.evaluate(evens(1 << 16)).size(), 1U << 15U);
  EXPECT_EQ(context.evaluate(sum(evens(1 << 24))), (std::int64_t{1} << 46) - (1 << 23));
  EXPECT_THAT([] { evaluate(iota(std::int64_t{1} << 62)); },
              fails_with(ErrorCode::out_of_memory, "more than any memory holds"));
}

TEST(Options, BadOnesAreRefused) {
  EXPECT_THAT([] { Context({.threads = -1}); }, fails_with(ErrorCode::invalid_value, "threads is -1"));
  EXPECT_THAT([] { Context({.vector_bits = 64}); },
              fails_with(ErrorCode::invalid_value, "vector_bits is 64"));
  EXPECT_THAT([] { Context({.passes = {{"fuse"}}}); },
              fails_with(ErrorCode::invalid_value, "there is no pass 'fuse'"));
  EXPECT_THAT([] { Context({.gpu = {.memory_limit = -1}}); },
              fails_with(ErrorCode::invalid_value, "gpu.memory_limit is -1"));
}

TEST(Options, CudaNeedsADriverOnlyToRun) {
  const Context context({.device = Device::cuda, .gpu = {.driver = "/absent/libcuda.so.1"}});
  const Lazy<int> total = sum(array<int>({1, 2}));
  EXPECT_THAT(context.explain(total, Stage::cuda), HasSubstr("__global__"));
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_THAT([&] { context.evaluate(total); },
                fails_with(ErrorCode::unsupported, "there is no NVIDIA driver"));
  EXPECT_EQ(Context({.device = Device::automatic, .gpu = context.options().gpu}).evaluate(total), 3);
}

TEST(Options, TheDumpFolderGetsEachStage) {
  const TemporaryFolder folder;
  Context({.dump_folder = folder.path() / "dump"}).evaluate(sum(array<int>({1})));
  EXPECT_THAT(file_contents(folder.path() / "dump/program-1.plan"), HasSubstr("parallel for"));
  EXPECT_THAT(file_contents(folder.path() / "dump/kernel-1.s"), HasSubstr("spotweld_kernel:"));
}

}  // namespace
}  // namespace testing
}  // namespace spotweld

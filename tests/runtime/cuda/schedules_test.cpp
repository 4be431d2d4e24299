// Each builder's schedule, at sizes that take several warps, blocks and tiles.

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/format.h>

#include "runtime/cpu/cpu_backend.h"
#include "runtime/cuda/partition.h"
#include "runtime/pipeline/residence.h"
#include "runtime/system/settings.h"
#include "tests/support/gpu_jobs.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

const Context& gpu() {
  static const Context kContext({.device = Device::cuda, .gpu = test_gpu()});
  return kContext;
}

void expect_text_as_on_cpu(const std::string& text) {
  const std::string expected = bytes_of(default_context().compile(text)()[0]);
  EXPECT_TRUE(bytes_of(gpu().compile(text)()[0]) == expected) << text;
}

TEST(GpuSchedules, TheSuitesOwnGpuEnginesLaunchKernels) {
  const ir::Lambda program = ir::parse("sum(map(rangeiter(0L, 9L, 1L), |x| x))");
  int count = 0;
  for (const auto& [name, engine] : engines()) {
    const std::int64_t before = engine->statistics().gpu_launches;
    EXPECT_EQ(outcome(*engine, program, {}), "36");
    count += engine->statistics().gpu_launches > before ? 1 : 0;
  }
  EXPECT_EQ(count, 2);
}

TEST(GpuSchedules, MinhashHasTheCpusBits) {
  std::vector<std::int64_t> sizes = random_integers(150, 0, 30, 1);
  sizes[70] = 3000;
  for (const int samples : {1, 33, 128}) expect_as_on_cpu(gpu(), minhash_job(sizes, samples));
}

TEST(GpuSchedules, MinhashVariablesMayStayOnTheGpu) {
  const WeightedMinHash minhash(1000, 16);
  const WeightedMinHash kept = minhash.persist(gpu());
  const auto matrix = csr(array<int>({0, 2}), array<int>({5, 999}), array<float>({1, 2}), {1, 1000});
  const std::int64_t before = gpu().statistics().bytes_to_gpu;
  EXPECT_EQ(gpu().evaluate(kept(matrix)), evaluate(minhash(matrix)));
  EXPECT_LT(gpu().statistics().bytes_to_gpu - before, 100);
  EXPECT_EQ(evaluate(kept(matrix)), evaluate(minhash(matrix)));
}

TEST(GpuSchedules, CsrHasTheCpusOrder) {
  for (const std::int64_t rows : {1, 2, 256, 257, 70'000}) expect_as_on_cpu(gpu(), csr_job(9000, rows));
}

TEST(GpuSchedules, CropKeepsOneHugeDocumentAmongEmptyOnes) {
  std::vector<std::int64_t> sizes(5000);
  sizes[1234] = 20'000;
  sizes.back() = 33;
  expect_as_on_cpu(gpu(), crop_job(sizes));
}

// No program reaches keys of 64 bits with less than 2^31 groups.
TEST(GpuSchedules, ARadixPassIsStableOverManyTilesAndWideKeys) {
  const auto executor = shuffling_executor(1);
  const runtime::Memory memory(0);
  runtime::Journal journal({});
  const runtime::CodeFolder no_folder({}, 0);
  const runtime::Host host{*executor, memory, journal, no_folder, CacheOptions().memory_limit};
  runtime::cpu::KernelCache kernels(Options(), host);
  const auto cpu = runtime::cpu::make_backend(kernels, host);
  const GpuOptions options = runtime::with_environment({.gpu = test_gpu()}).gpu;
  const runtime::cuda::Gpu& first = *runtime::cuda::Gpu::open(options)[0];
  const runtime::cuda::Nvrtc compiler(options, first.cuda_version());
  runtime::cuda::DeviceBackend device(first, compiler, 0, *cpu);

  std::vector<std::tuple<std::int64_t, std::tuple<bool, std::int32_t>>> pairs;
  std::vector<std::vector<std::tuple<bool, std::int32_t>>> groups(300);
  for (const std::int64_t key : random_integers(40'000, 0, 300, 1))
    pairs.emplace_back(key, groups[key].emplace_back(key % 3 == 0, pairs.size()));
  const Datum given(pairs);
  const Datum expected(groups);
  const ir::Vector actual =
      partition(device, device.join(given.value, given.type).vector(), given.type.element(), 300);
  EXPECT_TRUE(show(runtime::download(device.host(), actual, expected.type), expected.type) ==
              show(expected.value, expected.type));
}

TEST(GpuSchedules, AtomicsCombineEveryKindInSharedAndInGlobalMemory) {
  for (const std::string_view op : {"+", "*", "min", "max"}) {
    // Products of 1 and -1 are exact in any order.
    const std::string_view number = op == "*" ? "1L - 2L * (i % 2L)" : "i % 251L - 125L";
    for (const int size : {5, 100, 700, 1500}) {
      expect_text_as_on_cpu(fmt::format(R"(
          let row = |n: i64| {{i8(n), u8(n), i16(n), u16(n), i32(n), u32(n), n, u64(n), f32(n), f64(n)}};
          result(for(rangeiter(0L, 6000L, 1L), vecmerger[?, {}](map(rangeiter(0L, {}L, 1L), |i| row(3L))),
                     |b, i, _| merge(b, {{i64(hash(i) % u64({})), row({})}}))))",
                                        op, size, size, number));
    }
  }
}

TEST(GpuSchedules, AnAtomicSumKeepsSubnormals) {
  expect_text_as_on_cpu(R"(
      result(for(rangeiter(0L, 30000L, 1L), vecmerger[f32, +](map(rangeiter(0L, 10000L, 1L), |i| 0.0f)),
                 |b, i, _| merge(b, {i / 3L, bitcast[f32](u32(i))}))))");
}

TEST(GpuSchedules, ACombinerOfTheUsersSeesEachKeysValuesInOrder) {
  // Linear maps, composed. One key has nearly all the values, and most have none.
  expect_text_as_on_cpu(R"(
      result(for(rangeiter(0L, 9000L, 1L),
                 vecmerger[{u32, u32}, associative({u32(1), u32(0)}, |f, g| {f.$0 * g.$0, f.$1 * g.$0 + g.$1})](
                     map(rangeiter(0L, 700L, 1L), |i| {u32(3), u32(i)})),
                 |b, i, _| merge(b, {if(i % 40L == 0L, i % 699L, 350L), {u32(2L * i + 1L), u32(i)}}))))");
}

TEST(GpuSchedules, ManyGroupsTakeOnePartition) {
  const std::string text =
      "|xs: vec[i64]| result(for(xs, groupmerger[i64, i64], |b, i, x| merge(b, {x, i})))";
  EXPECT_EQ(occurrences(gpu().compile(text).explain(Stage::optimized), "partitioner"), 1);
}

TEST(GpuSchedules, BuildersOfEveryKindShareOneLoop) {
  expect_text_as_on_cpu(R"(
      let all = result(for(rangeiter(0L, 20000L, 1L),
          {appender[i64], appender[vec[i64]], merger[i64, +], scanner[i64, +], vecmerger[i64, +]([0L, 0L, 0L]),
           dictmerger[i64, i64, max], partitioner[i64](7L)},
          |b, i, x| {merge(b.$0, x), if(x % 50L == 0L, merge(b.$1, [x, i]), b.$1), merge(b.$2, x), merge(b.$3, x),
                     merge(b.$4, {x % 3L, x}), merge(b.$5, {x * x % 1001L, x}), merge(b.$6, {x % 7L, x})}));
      {all.$0, all.$1, all.$2, all.$3, all.$4, tovec(all.$5), all.$6})");
}

TEST(GpuSchedules, AKernelTakesMoreArgumentsThanFitItsParameter) {
  std::vector<AnyLazy> arrays;
  arrays.reserve(260);
  for (std::int64_t i = 0; i < 260; ++i) arrays.emplace_back(array<std::int64_t>({i, i * i}));
  expect_as_on_cpu(gpu(), std::accumulate(arrays.begin() + 1, arrays.end(), arrays[0]));
}

TEST(GpuSchedules, FloatTotalsRepeatAndAreAccurate) {
  const auto terms = 1.0 / cast<double>(iota(200'000) + 1);
  const double total = gpu().evaluate(sum(terms));
  EXPECT_NEAR(total, evaluate(sum(terms)), 1e-12);
  for (int run = 0; run < 3; ++run) EXPECT_EQ(gpu().evaluate(sum(terms)), total);
}

TEST(GpuSchedules, SizesPassThirtyTwoBits) {
  if (!has_real_gpu()) GTEST_SKIP() << "the stand-in is too slow for 2^32 rows";
  constexpr std::int64_t kRows = (std::int64_t{1} << 32) + 77;
  const Array<std::uint8_t> bytes = gpu().persist(cast<std::uint8_t>(iota(kRows) >> 25));
  EXPECT_EQ(gpu().evaluate(size(filter(bytes, [](auto x) { return x == 128; }))), 77);
  const auto kept = gpu().persist(filter(bytes, [](auto x) { return x != 0; }));
  EXPECT_EQ(gpu().evaluate(sum(cast<std::int64_t>(kept))),
            (std::int64_t{127 * 64} << 25) + std::int64_t{128} * 77);
}

}  // namespace
}  // namespace spotweld::testing

#include <atomic>
#include <cstdlib>
#include <iostream>
#include <numeric>

#include <spotweld/c_api.h>

#include "tests/manual/page.h"
#include "tests/support/gpu.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using InterfacePage = Page;

#include "snippets/cpp-4.inc"
#include "snippets/language-1.inc"

TEST_F(InterfacePage, Nulls) {
#include "snippets/cpp-1.inc"
  EXPECT_THAT(evaluate(age >= 18), ElementsAre(true, std::nullopt, false));
  EXPECT_EQ(evaluate(sum(age)), 48);
}

TEST_F(InterfacePage, TimesAndDecimals) {
  std::vector<std::pair<std::chrono::sys_days, std::string>> reported;
  const auto report = [&](auto day, const std::string& total) { reported.emplace_back(day, total); };
#include "snippets/cpp-2.inc"
  EXPECT_THAT(evaluate(is_recent), ElementsAre(false, true, true));
  EXPECT_THAT(reported,
              ElementsAre(::testing::Pair(leap_day - days(1), "0.10"), ::testing::Pair(leap_day, "24.99")));
}

TEST_F(InterfacePage, Combiners) {
  const std::vector<std::optional<double>> given = {1, std::nullopt, 2};
  const auto prices = view(given);
#include "snippets/cpp-3.inc"
  EXPECT_EQ(evaluate(reduce(array<int>({1, 4}), either)), 5);
  EXPECT_THAT(evaluate(filled), ElementsAre(1, 1, 2));
}

TEST_F(InterfacePage, Functions) {
  const auto pairs = zip(array<std::int64_t>({12}), array<std::int64_t>({18}));
#include "snippets/cpp-5.inc"
  EXPECT_EQ(context.compile("cudf[gcd, i64](12L, 18L)")()[0].as<std::int64_t>(), 6);
  const Context adding({.functions = {{"add_five", Function(add_five, {i64}, i64)}}});
  EXPECT_EQ(adding.compile("cudf[add_five, i64](1L)")()[0].as<std::int64_t>(), 6);
}

TEST_F(InterfacePage, Parts) {
  const auto counts = array<float>({0, 0, 0});
  std::size_t sent = 0;
  const auto send = [&](const Vec<float>& part) { sent += part.size(); };
#include "snippets/cpp-6.inc"
  EXPECT_EQ(sent, 3U);
}

TEST_F(InterfacePage, Tensors) {
#include "snippets/cpp-8.inc"
  EXPECT_THAT(softmax.shape, ElementsAre(3, 2));
  EXPECT_THAT(softmax.values, ElementsAre(0.5, 0.5, 0.5, 0.5, 0.5, 0.5));
  EXPECT_THAT(evaluate(steps).values, ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(evaluate(changed).values, ElementsAre(-1, 0, -1, 1, -1, 2));
}

TEST_F(InterfacePage, Hosting) {
  const Context context;
  const auto total = sum(iota(4));
#include "snippets/hosting-1.inc"
  cancelled = true;
  EXPECT_THAT([&] { context.evaluate({.control = control}, total); }, fails_with(ErrorCode::cancelled, ""));
}

TEST_F(InterfacePage, Settings) {
#include "snippets/settings-1.inc"
  EXPECT_EQ(context.options().memory_limit, 2'000'000'000);

  const auto revenue = sum(array<double>({1, 2}));
  const Program program = context.compile("|x: i32| x + 1");
  const std::vector arguments = {Value(1)};
  ::testing::internal::CaptureStderr();
#include "snippets/settings-2.inc"
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("parallel for"));
  EXPECT_EQ(total, 3);
  EXPECT_EQ(results[0].as<int>(), 2);
}

TEST_F(InterfacePage, Arrow) {
  ArrowArrayStream stream{};
  ArrowSchema schema{};
  ArrowArray array{};
  to_arrow(compile("[{price: 1.5}, {price: 2.0}]")()[0], &stream);
#include "snippets/arrow-1.inc"
  EXPECT_THAT(evaluate(from_arrow(schema, &array)).as<Vec<double>>(), ElementsAre(3, 4));
  schema.release(&schema);
}

TEST_F(InterfacePage, Batches) {
  ArrowSchema schema{};
  ArrowArray columns{};
  ArrowArray result{};
  to_arrow(compile("[{n: 2, p: 1.5}, {n: 3, p: 2.0}]")()[0], &schema, &columns);
  const std::uint32_t selection[] = {1};
  const std::size_t selection_length = 1;
  spotweld_context* context = nullptr;
  spotweld_program* program = nullptr;
  spotweld_batch_program* bound = nullptr;
  spotweld_worker* worker = nullptr;
  spotweld_context_new(nullptr, &context);
#include "snippets/embedding-1.inc"
  ASSERT_EQ(result.length, 1) << spotweld_error_message();
  EXPECT_EQ(static_cast<const double*>(result.buffers[1])[result.offset], 6);

  result.release(&result);
  columns.release(&columns);
  schema.release(&schema);
  spotweld_worker_free(worker);
  spotweld_batch_program_free(bound);
  spotweld_program_free(program);
  spotweld_context_free(context);
}

/// Its default GPU is that of the tests.
class GpuPage : public Page {
 protected:
  GpuPage() {
    if (has_real_gpu()) return;
    setenv("SPOTWELD_CUDA_DRIVER", test_gpu().driver.c_str(), 1);
    setenv("SPOTWELD_NVRTC", test_gpu().compiler.c_str(), 1);
  }
  ~GpuPage() override {
    if (has_real_gpu()) return;
    unsetenv("SPOTWELD_CUDA_DRIVER");
    unsetenv("SPOTWELD_NVRTC");
  }
};

TEST_F(GpuPage, TheMainJob) {
  const auto matrix = from_dense(array<float>({0, 3}), {1, 2});
  const auto hashes = WeightedMinHash(2, 4)(matrix);
#include "snippets/gpu-1.inc"
  EXPECT_THAT(csr.data, ElementsAre(3));
  EXPECT_EQ(signatures.k(0, 0), 1U);
}

TEST_F(GpuPage, ValuesThatStayThere) {
  const Value given =
      Context({.device = Device::cuda}).evaluate({.keep_on_gpu = true}, AnyLazy(array<float>({1, 1}) + 1.0F));
  const auto* address = static_cast<const float*>(given.gpu_data());
  const std::int64_t length = 2;
#include "snippets/cpp-7.inc"
  EXPECT_NE(on_device, nullptr);
  EXPECT_THAT(shares.as<Vec<float>>(), ElementsAre(0.5, 0.5));
}

}  // namespace
}  // namespace spotweld::testing

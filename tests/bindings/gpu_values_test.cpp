#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/cuda/device_memory.h"
#include "runtime/cuda/stream.h"
#include "tests/support/contexts.h"
#include "tests/support/gpu.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;

/// A copy in memory that no context knows of, as PyTorch's is.
template <class T>
std::shared_ptr<const T> put_on_gpu(const std::vector<T>& values) {
  using namespace runtime::cuda;
  const Gpu& gpu = *Gpu::open(test_gpu())[0];
  const auto bytes = std::as_bytes(std::span(values));
  const runtime::Bytes copy = DeviceMemory(gpu, 0).allocate(bytes.size(), 1);
  Stream(gpu).write(copy.get(), bytes.data(), bytes.size());
  return std::reinterpret_pointer_cast<const T>(copy);
}

class GpuValues : public ::testing::Test {
 protected:
  template <class T>
  [[nodiscard]] Value value_on_gpu(const std::vector<T>& values) const {
    const auto copy = put_on_gpu(values);
    return context_.view_on_gpu(kind_of<T>, copy.get(), std::ssize(values), sizeof(T), copy);
  }

  [[nodiscard]] Value kept(const AnyLazy& value) const {
    return context_.evaluate({.keep_on_gpu = true}, value);
  }

  [[nodiscard]] std::int64_t bytes_moved() const {
    return context_.statistics().bytes_to_gpu + context_.statistics().bytes_from_gpu;
  }

  const Context context_{{.device = Device::cuda, .gpu = test_gpu()}};
};

TEST_F(GpuValues, AResultComesToTheHostUnlessItIsKept) {
  const AnyLazy doubled = array<int>({1, 2, 3}) * 2;
  const Value there = kept(doubled);
  EXPECT_EQ(there.gpu(), 0);
  EXPECT_EQ(context_.statistics().bytes_from_gpu, 0);
  EXPECT_THAT([&] { static_cast<void>(there.data()); },
              fails_with(ErrorCode::invalid_value, "this data is on GPU 0; to_host()"));
  EXPECT_THAT(there.as<Vec<int>>(), ElementsAre(2, 4, 6));
  EXPECT_EQ(there[2].as<int>(), 6);
  EXPECT_THAT(context_.evaluate(context_.view_on_gpu(static_cast<const int*>(there.gpu_data()), 3)),
              ElementsAre(2, 4, 6));

  const Value here = context_.evaluate(doubled);
  EXPECT_EQ(here.gpu(), std::nullopt);
  EXPECT_EQ(bytes_of(here), bytes_of(there.to_host()));
  EXPECT_EQ(here.to_host().data(), here.data());
  EXPECT_THAT([&] { static_cast<void>(here.gpu_data()); },
              fails_with(ErrorCode::invalid_value, "is on the host"));
}

TEST_F(GpuValues, WhatIsPersistedMovesNoMore) {
  const Array<int> doubled = context_.persist(array<int>({1, 2, 3}) * 2);
  EXPECT_EQ(bytes_moved(), 12);
  EXPECT_EQ(context_.evaluate(sum(context_.persist(doubled * 5))), 60);
  EXPECT_EQ(bytes_moved(), 12);
}

TEST_F(GpuValues, AProgramTakesAndKeepsThem) {
  const Program program = context_.compile("|v: vec[i32]| map(v, |x| x * 2)");
  std::vector<Value> values = {value_on_gpu<int>({1, 2, 3})};
  for (int round = 0; round < 3; ++round) values = program.run({.keep_on_gpu = true}, values);
  EXPECT_EQ(values[0].gpu(), 0);
  EXPECT_EQ(bytes_moved(), 0);
  const Value last = program(AnyLazy(values[0]) * 10)[0];
  EXPECT_EQ(bytes_moved(), 12);
  EXPECT_EQ(last.gpu(), std::nullopt);
  EXPECT_THAT(last.as<Vec<int>>(), ElementsAre(160, 320, 480));
  EXPECT_THAT([&] { static_cast<void>(program.run({.passes = {{"cse"}}}, values)); },
              fails_with(ErrorCode::invalid_value, "it is planned already"));
}

TEST_F(GpuValues, AnInputIsReadInPlaceAtAnyStride) {
  const auto numbers = put_on_gpu<int>({1, 20, 300, 4000, 50000});
  const auto total = [&](int first, int length, int stride) {
    return context_.evaluate(sum(context_.view_on_gpu(numbers.get() + first, length, stride)));
  };
  EXPECT_EQ(total(0, 5, 1), 54321);
  EXPECT_EQ(total(0, 3, 2), 50301);
  EXPECT_EQ(total(3, 2, -3), 4001);
  EXPECT_EQ(total(1, 3, 0), 60);
  EXPECT_EQ(total(0, 0, 1), 0);
  EXPECT_EQ(bytes_moved(), 0);
}

TEST_F(GpuValues, AnInputMayHaveAnyAlignment) {
  const std::vector<double> numbers = {1.5, 2.5, 3.5};
  for (const auto& [first, stride] : {std::pair(1, 8), std::pair(0, 9), std::pair(4, 12)}) {
    std::vector<std::uint8_t> bytes(40);
    for (int i = 0; i < 3; ++i) std::memcpy(&bytes[first + i * stride], &numbers[i], sizeof(double));
    const auto copy = put_on_gpu(bytes);
    const Array<double> input(AnyLazy(context_.view_on_gpu(ScalarKind::f64, copy.get() + first, 3, stride)));
    EXPECT_THAT(context_.evaluate(input * 2), ElementsAre(3, 5, 7));
  }
}

TEST_F(GpuValues, AViewMustLieOnAGpu) {
  const int local = 0;
  EXPECT_THAT([&] { static_cast<void>(context_.view_on_gpu(&local, 1)); },
              fails_with(ErrorCode::invalid_value, "is in no GPU's memory"));
  const auto numbers = put_on_gpu<int>({1, 2});
  for (const std::int64_t length : {std::int64_t{1} << 44, std::int64_t{1} << 62}) {
    EXPECT_THAT([&] { static_cast<void>(context_.view_on_gpu(numbers.get(), length)); },
                fails_with(ErrorCode::invalid_value, "reach outside the memory of GPU 0"));
  }
  EXPECT_THAT([&] { static_cast<void>(context_.view_on_gpu(numbers.get(), -1)); },
              fails_with(ErrorCode::invalid_value, "cannot read -1 elements"));
  EXPECT_EQ(context_.view_on_gpu(ScalarKind::i32, nullptr, 0, 4).gpu_data(), nullptr);
}

TEST_F(GpuValues, StringsAndSegmentsAreCheckedAndStayThere) {
  const Value bytes = value_on_gpu<std::uint8_t>({0xFF, 'a', 'b', 'c'});
  const Value texts = Value::strings(value_on_gpu<int>({1, 3, 4}), bytes);
  EXPECT_EQ(texts.elements().gpu_data(), bytes.gpu_data());
  EXPECT_THAT(texts.as<Vec<std::string>>(), ElementsAre("ab", "c"));
  EXPECT_EQ(texts[1].as<std::string>(), "c");
  EXPECT_THAT([&] { static_cast<void>(texts[1].text()); }, fails_with(ErrorCode::invalid_value, "to_host()"));
  EXPECT_THAT(context_.evaluate(str::length(Array<std::string>(AnyLazy(texts)))), ElementsAre(2, 1));
  EXPECT_THAT([&] { Value::strings(value_on_gpu<int>({0, 2}), bytes); },
              fails_with(ErrorCode::invalid_value, "string 0 is not UTF-8"));
  EXPECT_THAT([&] { Value::segments(value_on_gpu<int>({0, 5}), bytes); },
              fails_with(ErrorCode::invalid_value, "offset"));
}

TEST_F(GpuValues, TheHostBuildsOnThem) {
  const Value texts =
      Value::strings(value_on_gpu<int>({0, 2, 3}), value_on_gpu<std::uint8_t>({'a', 'b', 'c'}));
  const Value numbers = value_on_gpu<int>({7, 8});
  EXPECT_EQ(Value::dictionary(Value::zip({texts, numbers})).find(texts[1])->as<int>(), 8);
  EXPECT_THAT(Value::vector(numbers.type(), {numbers}).as<Vec<Vec<int>>>(), ElementsAre(ElementsAre(7, 8)));
  EXPECT_EQ(Value::structure({Value(1), numbers}).gpu(), 0);
}

TEST_F(GpuValues, AKeptDictionaryCanBeRead) {
  const Value sums = kept(dictionary(array<int>({5, 9000000, 5}), array<int>({1, 2, 3}), Combiner::add));
  EXPECT_EQ(sums.gpu(), 0);
  EXPECT_EQ(sums.find(Value(5))->as<int>(), 4);
  EXPECT_FALSE(sums.find(Value(6)).has_value());
  EXPECT_EQ((sums.as<Dict<int, int>>().find(9000000)), 2);
}

TEST_F(GpuValues, AKeptMatrixCanBeRead) {
  const Value matrix =
      kept(scatter_csr(array<int>({1, 0, 1}), array<int>({2, 1, 0}), array<float>({1, 2, 3}), {2, 3}));
  EXPECT_EQ(matrix.gpu(), 0);
  EXPECT_THAT(matrix.as<Csr<float>>().indptr, ElementsAre(0, 1, 3));
  EXPECT_THAT(matrix.as<Csr<float>>().data, ElementsAre(2, 1, 3));
}

TEST_F(GpuValues, TheyOutliveTheirContextAndServeAnother) {
  const Array<int> doubled = Context(context_.options()).persist(array<int>({1, 2, 3}) * 2);
  for (const Device device : {Device::cpu, Device::interpreter, Device::cuda}) {
    const Context other({.device = device, .gpu = test_gpu()});
    EXPECT_EQ(other.evaluate(sum(doubled)), 12);
    EXPECT_THAT(other.evaluate(doubled), ElementsAre(2, 4, 6));
  }
}

TEST_F(GpuValues, TheyServeAnotherGpu) {
  Options options = context_.options();
  options.gpu.devices = kAllGpus;
  if (runtime::cuda::Gpu::open(options.gpu).size() < 2) GTEST_SKIP() << "there is only one GPU";
  options.gpu.devices = 0b10;
  const Value moved =
      Context(options).evaluate({.keep_on_gpu = true}, AnyLazy(value_on_gpu<int>({1, 2, 3})) * 2);
  EXPECT_EQ(moved.gpu(), 1);
  EXPECT_THAT(moved.as<Vec<int>>(), ElementsAre(2, 4, 6));
}

TEST(KeepOnGpu, ChangesNothingOnTheCpu) {
  const Value result = evaluate({.keep_on_gpu = true}, AnyLazy(array<int>({1, 2}) * 2));
  EXPECT_EQ(result.gpu(), std::nullopt);
  EXPECT_EQ(static_cast<const int*>(result.data())[1], 4);
}

}  // namespace
}  // namespace spotweld::testing

#include "runtime/cuda/gpu.h"

#include <vector>

#include "runtime/cuda/device_memory.h"
#include "runtime/cuda/stream.h"
#include "tests/support/gpu.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using runtime::Bytes;
using ::testing::ElementsAre;
using namespace runtime::cuda;

void expect_refused(const GpuOptions& options, const std::string& cause) {
  EXPECT_THAT([&] { Gpu::open(options); }, fails_with(ErrorCode::unsupported, cause));
}

GpuOptions with_mask(GpuOptions options, std::uint64_t mask) {
  options.devices = mask;
  return options;
}

TEST(Gpu, NeedsADriver) {
  expect_refused({.driver = "/absent/libcuda.so.1"}, "there is no NVIDIA driver: /absent/libcuda.so.1");
  expect_refused({.driver = "libm.so.6"}, "libm.so.6 has no function cuInit");
}

TEST(Gpu, TheToolkitsStubIsNoDriver) {
  const std::filesystem::path stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (!std::filesystem::exists(stub)) GTEST_SKIP() << "there is no CUDA toolkit";
  expect_refused({.driver = stub}, "is the toolkit's stub, not a driver");
}

TEST(Gpu, ThereIsOneObjectForEach) { EXPECT_EQ(Gpu::open(test_gpu()), Gpu::open(test_gpu())); }

TEST(Gpu, KnowsItsOwnMemory) {
  for (const Gpu* gpu : Gpu::open(test_gpu(kAllGpus))) {
    const Bytes bytes = DeviceMemory(*gpu, 0).allocate(100, 1);
    EXPECT_EQ(&Gpu::holding(test_gpu(), bytes.get() + 99), gpu);
    EXPECT_TRUE(gpu->holds(device_address(bytes.get())));
    EXPECT_FALSE(gpu->holds(device_address(&bytes)));
    EXPECT_THAT([&] { Gpu::holding(test_gpu(), &bytes); },
                fails_with(ErrorCode::invalid_value, "is in no GPU's memory"));
  }
}

TEST(Gpu, LeavesTheCallersContextCurrent) {
  const std::vector<const Gpu*> gpus = Gpu::open(test_gpu(kAllGpus));
  const Driver& driver = gpus[0]->context().driver();
  const Entry<Handle*> get_current(driver.library, "cuCtxGetCurrent");
  const auto current_after_work = [&] {
    const DeviceMemory memory(*gpus[0], 0);
    const Bytes bytes = memory.allocate(1, 8);
    Stream(*gpus[0]).fill(bytes.get(), 0, 8);
    EXPECT_THAT([&] { static_cast<void>(memory.allocate(std::int64_t{1} << 50, 1)); },
                fails_with(ErrorCode::out_of_memory, "GPU 0"));
    Handle current = nullptr;
    EXPECT_EQ(get_current(&current), 0);
    return current;
  };
  EXPECT_EQ(current_after_work(), nullptr);

  Handle callers = nullptr;
  ASSERT_EQ(driver.retain_primary_context(&callers, gpus.back()->number()), 0);
  ASSERT_EQ(driver.push_context(callers), 0);
  EXPECT_EQ(current_after_work(), callers);
  EXPECT_EQ(driver.pop_context(&callers), 0);
}

class GpuOfAMachine : public ::testing::Test {
  void SetUp() override {
    if (has_real_gpu()) GTEST_SKIP() << "it needs the stand-in";
  }
};

TEST_F(GpuOfAMachine, NeedsADeviceAndANewEnoughDriver) {
  const StandIn empty({.devices = 0});
  expect_refused(empty.options(), "the NVIDIA driver finds no GPU");
  expect_refused(empty.options(), "the NVIDIA driver finds no GPU");
  expect_refused(StandIn({.cuda_version = 11080}).options(), "it runs CUDA 11.8, and CUDA 12 is needed");
  EXPECT_EQ(Gpu::open(StandIn({.cuda_version = 12040}).options())[0]->cuda_version(), 12);
}

TEST_F(GpuOfAMachine, OneThatIsTooOldCanBeLeftOut) {
  const StandIn machine({.architecture = 61});
  expect_refused(machine.options(), "GPU 0 is too old: it is sm_61, and sm_70 is needed");
  EXPECT_EQ(Gpu::open(with_mask(machine.options(), 0b10))[0]->architecture(), 80);
}

TEST_F(GpuOfAMachine, TheMaskPicksThem) {
  const StandIn machine({.devices = 3});
  const auto numbers = [&](std::uint64_t mask) {
    std::vector<int> found;
    for (const Gpu* gpu : Gpu::open(with_mask(machine.options(), mask))) found.push_back(gpu->number());
    return found;
  };
  EXPECT_THAT(numbers(1), ElementsAre(0));
  EXPECT_THAT(numbers(0b110), ElementsAre(1, 2));
  EXPECT_THAT(numbers(kAllGpus), ElementsAre(0, 1, 2));
  EXPECT_THAT([&] { numbers(0); }, fails_with(ErrorCode::invalid_value, "the mask 0 names no GPU"));
  expect_refused(with_mask(machine.options(), 0b1001),
                 "the mask 0b1001 asks for GPU 3, but the driver finds only 3");
  expect_refused(with_mask(machine.options(), std::uint64_t{1} << 63), "asks for GPU 63");
}

}  // namespace
}  // namespace spotweld::testing

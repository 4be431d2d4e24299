#include "runtime/cuda/gpu.h"

#include <bit>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <spotweld/error.h>

#include "runtime/cuda/stream.h"

namespace spotweld::runtime::cuda {
namespace {

constexpr int kOldestCuda = 12;
constexpr int kOldestArchitecture = 70;

[[noreturn]] void refuse(const std::string& cause, const std::string& hint) {
  throw Error(ErrorCode::unsupported, "cuda", fmt::format("{}\n  hint: {}", cause, hint));
}

/// The one `Value` for `key`. It is never destroyed, since static objects may hold memory on a GPU.
template <class Value, class Key, class... Arguments>
const Value& lasting(const Key& key, const Arguments&... arguments) {
  struct Table {
    std::mutex mutex;
    std::map<Key, Value> values;
  };
  static auto& table = *new Table;
  const std::lock_guard lock(table.mutex);
  return table.values.try_emplace(key, arguments...).first->second;
}

const Driver& load(const GpuOptions& options) {
  const Library library(options.driver.empty() ? "libcuda.so.1" : options.driver);
  if (library.identity() == nullptr) {
    refuse(fmt::format("there is no NVIDIA driver: {}", library.failure()),
           "install one, or name its library in SPOTWELD_CUDA_DRIVER, or use the device cpu or auto");
  }
  return lasting<Driver>(library.identity(), library);
}

/// The number of the GPU in whose memory `address` lies.
std::optional<int> holder(const Driver& driver, DeviceAddress address) {
  int type = 0;
  int number = 0;
  const bool is_held = driver.pointer_attribute(&type, PointerAttribute::memory_type, address) == 0 &&
                       type == kDeviceMemoryType &&
                       driver.pointer_attribute(&number, PointerAttribute::device_ordinal, address) == 0;
  return is_held ? std::optional(number) : std::nullopt;
}

/// A driver that has started, is new enough, and has a GPU.
class Machine {
 public:
  explicit Machine(const GpuOptions& options) : driver_(load(options)) {
    const Status status = driver_.initialize(0);
    if (status == kStubLibrary) {
      refuse(fmt::format("{} is the toolkit's stub, not a driver", driver_.library.file().string()),
             "install NVIDIA's driver, and take the stubs folder off the loader's path");
    }
    if (status != kNoDevice) {
      check(driver_.initialize.name(), status);
      count_ = ask(driver_.device_count);
    }
    if (count_ == 0) {
      refuse("the NVIDIA driver finds no GPU",
             "see what nvidia-smi lists and CUDA_VISIBLE_DEVICES hides, or use the device cpu or auto");
    }
    const int version = ask(driver_.version);
    cuda_version_ = version / 1000;
    if (cuda_version_ < kOldestCuda) {
      refuse(fmt::format("the NVIDIA driver is too old: it runs CUDA {}.{}, and CUDA {} is needed",
                         cuda_version_, version % 1000 / 10, kOldestCuda),
             "install driver 525 or later");
    }
  }

  [[nodiscard]] int count() const { return count_; }

  [[nodiscard]] const Gpu& gpu(int number) const {
    const int device = ask(driver_.device, number);
    const int architecture = 10 * ask(driver_.device_attribute, DeviceAttribute::capability_major, device) +
                             ask(driver_.device_attribute, DeviceAttribute::capability_minor, device);
    if (architecture < kOldestArchitecture) {
      refuse(fmt::format("GPU {} is too old: it is sm_{}, and sm_{} is needed", number, architecture,
                         kOldestArchitecture),
             "leave it out of the mask of GPUs, or use the device cpu or auto");
    }
    return lasting<Gpu>(std::pair(&driver_, number), driver_, number, device, architecture, cuda_version_);
  }

  [[nodiscard]] const Gpu& holding(const void* address) const {
    if (const std::optional<int> number = holder(driver_, device_address(address))) return gpu(*number);
    throw Error(ErrorCode::invalid_value, "cuda",
                fmt::format("the address {} is in no GPU's memory", address));
  }

 private:
  void check(const char* function, Status status) const {
    if (status == 0) return;
    refuse(fmt::format("the NVIDIA driver does not work: {}", driver_.describe(function, status)),
           "see whether nvidia-smi runs, or use the device cpu or auto");
  }

  template <class Function, class... Arguments>
  [[nodiscard]] int ask(const Function& function, Arguments... arguments) const {
    int answer = 0;
    check(function.name(), function(&answer, arguments...));
    return answer;
  }

  const Driver& driver_;
  int count_ = 0;
  int cuda_version_ = 0;
};

}  // namespace

std::vector<const Gpu*> Gpu::open(const GpuOptions& options) {
  if (options.devices == 0)
    throw Error(ErrorCode::invalid_value, "gpu.devices", "the mask 0 names no GPU; GPU 0 is the mask 1");
  const Machine machine(options);
  const int needed =
      options.devices == kAllGpus ? machine.count() : static_cast<int>(std::bit_width(options.devices));
  if (needed > machine.count()) {
    refuse(fmt::format("the mask {:#b} asks for GPU {}, but the driver finds only {}", options.devices,
                       needed - 1, machine.count()),
           "bit i of the mask stands for GPU i, so the mask 1 is the first GPU alone");
  }
  std::vector<const Gpu*> gpus;
  for (int number = 0; number < needed; ++number) {
    if (options.devices == kAllGpus || (options.devices >> number) % 2 != 0)
      gpus.push_back(&machine.gpu(number));
  }
  return gpus;
}

const Gpu& Gpu::holding(const GpuOptions& options, const void* address) {
  return Machine(options).holding(address);
}

bool Gpu::holds(DeviceAddress address) const { return holder(context_.driver(), address) == number_; }

void Gpu::read(std::byte* to, const std::byte* from, std::size_t bytes) const {
  if (bytes != 0) Stream(*this).read(to, from, bytes);
}

}  // namespace spotweld::runtime::cuda

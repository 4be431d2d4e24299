#pragma once

#include <cstddef>
#include <vector>

#include <spotweld/options.h>

#include "ir/data/value.h"
#include "runtime/cuda/channels.h"
#include "runtime/cuda/driver.h"

namespace spotweld::runtime::cuda {

/// One GPU, through its primary context, which PyTorch and CuPy use too. There is one for each GPU of each
/// driver, and it is never destroyed. Any thread may use it, and finds its own current context as it left it.
class Gpu : public ir::DeviceSpace {
 public:
  /// Those that `options` ask for, in order. Throws `unsupported`, with the cause and the way out, if there
  /// is no driver, it is too old, or a GPU is absent or too old.
  static std::vector<const Gpu*> open(const GpuOptions& options);
  /// The one in whose memory `address` lies. Throws `invalid_value` if there is none.
  static const Gpu& holding(const GpuOptions& options, const void* address);

  /// For the two functions above.
  Gpu(const Driver& driver, int number, int device, int architecture, int cuda_version)
      : context_(driver, number, device),
        number_(number),
        architecture_(architecture),
        cuda_version_(cuda_version) {}

  /// Such as 90, for sm_90.
  [[nodiscard]] int architecture() const { return architecture_; }
  /// The newest major version of CUDA that the driver runs.
  [[nodiscard]] int cuda_version() const { return cuda_version_; }
  /// Whether `address` lies in memory that has been allocated on it.
  [[nodiscard]] bool holds(DeviceAddress address) const;

  [[nodiscard]] int number() const override { return number_; }
  void read(std::byte* to, const std::byte* from, std::size_t bytes) const override;

  [[nodiscard]] const PrimaryContext& context() const { return context_; }
  [[nodiscard]] Channels& channels() const { return channels_; }

 private:
  PrimaryContext context_;
  int number_;
  int architecture_;
  int cuda_version_;
  mutable Channels channels_;
};

}  // namespace spotweld::runtime::cuda

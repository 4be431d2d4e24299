#pragma once

#include <cstdint>
#include <memory>

#include "runtime/cuda/gpu.h"
#include "runtime/memory/memory.h"

namespace spotweld::runtime::cuda {

/// Hands out a GPU's plain memory, uninitialised, under a limit. Freed buffers are kept for reuse, since the
/// driver waits for the whole GPU to free one, while it holds under about twice the most that was in use at
/// once. What it hands out may outlive it. Any thread may use it.
class DeviceMemory {
 public:
  /// With 0, there is no limit.
  DeviceMemory(const Gpu& gpu, std::int64_t limit);

  /// Room for `count` things of `size` bytes, in whole 8-byte words. Throws `out_of_memory`, for a negative
  /// count too.
  [[nodiscard]] Bytes allocate(std::int64_t count, std::int64_t size) const;
  /// Packed result columns for `length` flat elements.
  [[nodiscard]] ir::Chunk allocate(const Type& element, std::int64_t length) const;
  /// About how many more bytes it could hand out now.
  [[nodiscard]] std::int64_t available() const;
  /// Frees the buffers that it keeps.
  void trim() const;

 private:
  class Pool;

  const Gpu* gpu_;
  std::shared_ptr<Pool> pool_;
};

}  // namespace spotweld::runtime::cuda

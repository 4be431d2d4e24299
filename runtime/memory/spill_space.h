#pragma once

// Room on disk for working data. The files have no names, so they are gone however the process ends.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include <spotweld/options.h>

#include "runtime/system/fork.h"

namespace spotweld::runtime {

class SpillFile;

/// Part of a file, whose room is reserved, and which starts as zeros. It is read through a mapping, so that
/// kernels take it for memory, and written by system calls, which can report a failure. The room is freed
/// with the last copy of the pointer.
using Extent = std::shared_ptr<const std::byte>;

bool is_extent(const std::shared_ptr<const void>& owner);
/// `to` and `from` are addresses in the extent. Any thread may call these.
void write_extent(const std::shared_ptr<const void>& extent, const std::byte* to,
                  std::span<const std::byte> given);
void read_extent(const std::shared_ptr<const void>& extent, const std::byte* from,
                 std::span<std::byte> wanted);
/// Takes `read` out of the process's resident memory. It can still be read.
void evict_extent(const std::shared_ptr<const void>& extent, std::span<const std::byte> read);

/// A context's share of the spill folder. Its extents may outlive it. Any thread may use it.
class SpillSpace {
 public:
  explicit SpillSpace(SpillOptions options) : options_(std::move(options)) {}

  /// Null if there is no room, for a reason that `obstacle` then gives.
  [[nodiscard]] Extent reserve(std::int64_t bytes);
  /// Makes `extent` hold `bytes`, with what it held, but perhaps at another address. It is null, or what this
  /// gave, and has no copies. False if there is no room, and then it holds what it did, and must grow no
  /// more unless it is still null.
  [[nodiscard]] bool grow(Extent& extent, std::int64_t bytes);
  /// Why the last of those failed. Empty if it did not.
  [[nodiscard]] std::string obstacle();
  /// All the bytes that it has ever reserved.
  [[nodiscard]] std::int64_t total() const { return total_; }

 private:
  /// Whether `take` gave an extent whose last `size` bytes now have room. `bytes` is for the message.
  bool claim(std::int64_t bytes, std::int64_t size, const std::function<const Extent&()>& take);
  Extent carve(std::int64_t bytes);
  void set_obstacle(std::string obstacle);

  SpillOptions options_;
  std::shared_ptr<std::atomic<std::int64_t>> held_ = std::make_shared<std::atomic<std::int64_t>>(0);
  std::atomic<std::int64_t> total_ = 0;

  Mutex mutex_;  ///< Guards all below.
  std::weak_ptr<SpillFile> newest_;
  std::int64_t carved_ = 0;  ///< Of the newest file.
  std::string obstacle_;
};

}  // namespace spotweld::runtime

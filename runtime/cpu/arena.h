#pragma once

#include <vector>

#include "runtime/memory/memory.h"

namespace spotweld::runtime::cpu {

/// Memory that is freed all at once. Small requests share slabs, and large ones have memory of their own.
class Arena {
 public:
  static constexpr std::int64_t kFirstSlab = 2048;

  enum class Freeing : std::uint8_t {
    at_once,
    /// What is freed waits for the next request, so work that is like some before it allocates nothing.
    never,
  };

  /// `memory` must outlive each call of `allocate`.
  explicit Arena(const Memory& memory, Freeing freeing = Freeing::at_once)
      : memory_(&memory), freeing_(freeing) {}

  std::byte* allocate(std::int64_t count, std::int64_t size);
  /// Frees the memory at `address` now, if it is not part of a slab.
  void discard(const std::byte* address);
  /// Keeps the last slab for reuse.
  void release();
  /// What keeps `address` alive, or null if it is not the arena's.
  [[nodiscard]] Bytes owner_of(const std::byte* address) const;
  [[nodiscard]] std::int64_t bytes() const { return bytes_of(slabs_) + bytes_of(large_) + bytes_of(spare_); }

 private:
  struct Region {
    Bytes bytes;
    std::int64_t size;
  };
  using Regions = std::vector<Region>;

  static std::int64_t bytes_of(const Regions& regions);
  Region new_region(std::int64_t size);
  std::byte* add_region(Regions& regions, std::int64_t size);
  void free(Regions& regions, Regions::iterator first, Regions::iterator end);

  const Memory* memory_;
  Freeing freeing_;
  Regions slabs_;
  Regions large_;
  Regions spare_;
  std::int64_t used_ = 0;  ///< Of the last slab.
};

}  // namespace spotweld::runtime::cpu

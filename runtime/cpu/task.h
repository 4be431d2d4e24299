#pragma once

#include <exception>
#include <vector>

#include "compiler/kernel/abi.h"
#include "runtime/memory.h"

namespace spotweld::runtime::cpu {

/// Memory that is freed all at once. Small requests share slabs, and large ones have memory of their own.
class Arena {
 public:
  explicit Arena(const Memory& memory) : memory_(&memory) {}

  std::byte* allocate(std::int64_t count, std::int64_t size);
  /// Frees the memory at `address` now, if it is not part of a slab.
  void discard(const std::byte* address);
  /// Keeps the last slab for reuse.
  void release();
  /// What keeps `address` alive, or null if it is not the arena's.
  [[nodiscard]] Bytes owner_of(const std::byte* address) const;

 private:
  struct Region {
    Bytes bytes;
    std::int64_t size;
  };

  const Memory* memory_;
  std::vector<Region> slabs_;
  std::vector<Region> large_;
  std::int64_t used_ = 0;  ///< Of the last slab.
};

/// What a running kernel may call on: its arenas, the growth of its hash tables, and the host's functions.
class Task : public compiler::kernel::TaskHeader {
 public:
  explicit Task(const Memory& memory);

  /// What keeps part of the kernel's output alive, or null if the kernel did not allocate it.
  [[nodiscard]] Bytes owner_of(const std::byte* address) const;
  /// Throws what made a service fail, if one has.
  void rethrow() const;

 private:
  using Word = compiler::kernel::Word;
  using Service = std::byte* (*)(Arena&, std::byte* old, std::int64_t, std::int64_t, std::int64_t);

  template <Service kService>
  static Word serve(TaskHeader* header, Word arena, Word old, Word first, Word second, Word third) noexcept;

  const Memory& memory_;
  std::vector<Arena> arenas_;
  std::exception_ptr failure_;
};

}  // namespace spotweld::runtime::cpu

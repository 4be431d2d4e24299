#pragma once

#include <cstddef>
#include <span>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/mapped_file.h"
#include "runtime/memory/memory.h"

namespace spotweld::io {

/// Collects bytes in memory, and once there are more than `most_held`, in a context's spill space.
class SpillBuffer {
 public:
  /// It borrows `memory`, but what `finish` gives does not.
  SpillBuffer(std::size_t most_held, const runtime::Memory& memory)
      : most_held_(most_held), memory_(&memory) {}

  void append(std::span<const std::byte> bytes);
  [[nodiscard]] std::size_t size() const { return spilled_ + held_.size(); }

  /// All the bytes, aligned for any scalar.
  [[nodiscard]] MappedFile finish() &&;

 private:
  /// Writes what is held, and then `more`. False if there is no room.
  [[nodiscard]] bool spill(std::span<const std::byte> more);
  [[noreturn]] void refuse() const;

  std::size_t most_held_;
  const runtime::Memory* memory_;
  runtime::Extent extent_;
  std::size_t spilled_ = 0;
  ArrayBuilder held_;  ///< The bytes after those.
};

}  // namespace spotweld::io

#pragma once

#include "ir/data/source.h"
#include "runtime/memory/memory.h"

namespace spotweld::runtime {

/// The part of a source that one task has in memory. As it slides forward, it reads no scalar twice.
class Window {
 public:
  /// Short blocks are read several at once: enough to repay a call of the kernel, and few enough for the
  /// cache.
  static constexpr std::int64_t kLeastMorsel = 16384;

  /// What is wanted now, and the end of what the task will ever want.
  struct Wanted {
    std::int64_t first;
    std::int64_t end;
    std::int64_t limit;
  };

  /// `tail` is how many scalars it may have to keep as it slides, if that is more than a short morsel.
  explicit Window(std::int64_t tail = 0) : tail_(tail) {}

  /// A column that lies in a source as one in memory, with the same indices. Only the `elements` can be read,
  /// until the next call.
  ir::Column over(const ir::Column& column, Wanted elements, const Memory& memory, const ir::RunTasks& run);

 private:
  void slide(const ir::Source& source, Wanted positions, const Memory& memory, const ir::RunTasks& run);

  std::int64_t tail_;
  const ir::Source* source_ = nullptr;
  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
  Bytes buffer_;
  std::int64_t capacity_ = 0;  ///< In bytes.
};

}  // namespace spotweld::runtime

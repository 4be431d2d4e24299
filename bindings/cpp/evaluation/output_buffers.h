#pragma once

#include <spotweld/context.h>

#include "ir/data/value.h"
#include "runtime/memory/destination.h"

namespace spotweld::detail {

/// Puts results of one type into callers' `OutputBuffer`s, and allocates nothing to do so.
class BufferFiller {
 public:
  /// Throws unless `result` is a vector of numbers or bools, or of structs of them.
  explicit BufferFiller(const Type& result);

  /// Checks the buffers, and gives what a run should be offered of them. It lasts until the next call.
  runtime::Destination offer(std::span<const OutputBuffer> buffers);
  /// Copies what the run has left elsewhere, packs the validity, and gives the length.
  [[nodiscard]] std::int64_t fill(const ir::Chunk& result, std::span<const OutputBuffer> buffers) const;

 private:
  bool is_structure_;
  std::vector<Type> columns_;
  std::vector<void*> addresses_;
};

}  // namespace spotweld::detail

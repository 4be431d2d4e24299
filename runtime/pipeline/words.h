#pragma once

// Values to and from the words of compiler/kernel/ir/abi.h.

#include <functional>
#include <vector>

#include "compiler/kernel/ir/abi.h"
#include "compiler/kernel/ir/kernel.h"
#include "ir/data/value.h"

namespace spotweld::runtime {

/// A kernel's arguments, and the layout that its code must have been made for.
struct Arguments {
  std::vector<compiler::kernel::Word> words;
  compiler::kernel::Layout layout;

  /// Each vector in `value` must be one chunk. Builders in `type` are left out.
  void add(const ir::Value& value, const Type& type);
  void add(ir::Scalar scalar) { words.push_back(scalar.bits); }
  /// Part of a chunk, as a vector.
  void add(const ir::Chunk& chunk, std::int64_t start, std::int64_t length);
  void append(const Arguments& more);

 private:
  void add_storage(const ir::Chunk& chunk, std::int64_t start);
};

/// Reads values, one after another, from a kernel's output.
class OutputReader {
 public:
  using OwnerOf = std::function<std::shared_ptr<const void>(const std::byte*)>;

  /// With no `owner_of`, the columns are borrowed.
  explicit OutputReader(const compiler::kernel::Word* words, OwnerOf owner_of = nullptr,
                        const ir::DeviceSpace* space = nullptr)
      : next_(words), owner_of_(std::move(owner_of)), space_(space) {}
  ir::Value read(const Type& type);
  /// Reads a vector over a chunk that has its elements' shape, and allocates nothing.
  void read_into(ir::Chunk& chunk);

 private:
  ir::Scalar take(ScalarKind kind) { return ir::Scalar::load(kind, next_++); }
  void read_storage(ir::Chunk& chunk, std::int64_t length);

  const compiler::kernel::Word* next_;
  OwnerOf owner_of_;
  const ir::DeviceSpace* space_;
};

/// Throws the error of a diagnosing kernel that has failed at `site`.
[[noreturn]] void raise_diagnosed(const compiler::kernel::Site& site,
                                  const compiler::kernel::TaskHeader& task);

}  // namespace spotweld::runtime

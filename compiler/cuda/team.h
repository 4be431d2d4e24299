#pragma once

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::cuda {

/// Writes the code by which the tasks of one block work together.
class Team {
 public:
  explicit Team(kernel::Code& code);

  [[nodiscard]] kernel::Operand block() const { return block_; }
  /// This task's number within the block, and within the grid.
  [[nodiscard]] kernel::Operand member() const { return member_; }
  [[nodiscard]] kernel::Operand task() const { return task_; }

  /// Uninitialised shared memory for `count` flat elements.
  [[nodiscard]] kernel::Storage shared(const Type& element, std::int64_t count) const;
  void barrier() const;
  /// Shares out the indices below `count`: each task takes a run of them, in the order of the tasks, in
  /// lanes.
  void for_each(kernel::Operand count, const kernel::Code::LoopBody& body) const;

 private:
  kernel::Code& code_;
  kernel::Operand block_;
  kernel::Operand member_;
  kernel::Operand task_;
};

/// A run of rows.
struct Rows {
  kernel::Operand first;
  kernel::Operand count;
};

/// Run number `part` of `size` rows each, or what of it lies below `count`.
Rows part_of(kernel::Code& code, kernel::Operand count, kernel::Operand part, kernel::Operand size);

void combine_atomically(kernel::Code& code, const kernel::Storage& column, kernel::Operand index,
                        ir::BinaryOp op, kernel::Operand x);

}  // namespace spotweld::compiler::cuda

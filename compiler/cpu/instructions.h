#pragma once

#include <functional>

#include <llvm/IR/IRBuilder.h>

#include "compiler/cpu/target.h"
#include "ir/core/operators.h"

namespace spotweld::compiler::cpu {

/// An LLVM builder that knows the IR's operators, and how lanes move to and from memory. Each function takes
/// scalars or vectors alike, unless it takes a mask. A null mask means all lanes. Addresses are i64.
class Instructions : public llvm::IRBuilder<> {
 public:
  Instructions(llvm::Function& function, Target target);

  [[nodiscard]] const Target& target() const { return target_; }

  /// A bool is an i1, except in memory. One lane gives the scalar type.
  llvm::Type* type_of(ScalarKind kind, unsigned lanes = 1);
  llvm::Constant* constant(ir::Scalar value, unsigned lanes = 1);
  static unsigned lanes_of(const llvm::Value* value);
  /// The vector (0, 1, 2, ...).
  llvm::Constant* lane_numbers(ScalarKind kind, unsigned lanes);

  llvm::BasicBlock* new_block(const char* name);
  llvm::AllocaInst* new_slot(llvm::Type* type);
  void branch(llvm::Value* condition, const std::function<void()>& on_true,
              const std::function<void()>& on_false = {});
  /// Runs `body` on a value that starts as `initial`, and becomes what `body` gives, while `holds` for it.
  /// Gives the last value.
  llvm::Value* loop(llvm::Value* initial, const std::function<llvm::Value*(llvm::Value*)>& holds,
                    const std::function<llvm::Value*(llvm::Value*)>& body);

  llvm::Value* unary(ir::UnaryOp op, ScalarKind kind, llvm::Value* x);
  llvm::Value* binary(ir::BinaryOp op, ScalarKind kind, llvm::Value* x, llvm::Value* y);
  llvm::Value* cast(ScalarKind from, ScalarKind to, llvm::Value* x);
  /// Combines the lanes of `x` in a fixed tree.
  llvm::Value* reduce(ir::BinaryOp op, ScalarKind kind, llvm::Value* x);
  /// Combines the lanes of `mask` into the one register's worth of totals at `pointer`.
  void fold_into(ir::BinaryOp op, ScalarKind kind, llvm::Value* pointer, llvm::Value* x, llvm::Value* mask);
  /// Gives each lane the combination of those up to it.
  llvm::Value* scan(ir::BinaryOp op, ScalarKind kind, llvm::Value* x);
  /// Moves each lane of `x` up by `distance`. The lanes that this leaves open come from `fill`.
  llvm::Value* shift_lanes(llvm::Value* x, llvm::Value* fill, unsigned distance);

  /// A mask as an i64 with one bit for each lane.
  llvm::Value* bits_of(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask);
  llvm::Value* count(llvm::Value* mask);
  llvm::Value* first(llvm::Value* bits);
  llvm::Value* last(llvm::Value* bits);
  /// The middle lane if it is set, and otherwise the first that is.
  llvm::Value* middle(llvm::Value* mask);

  /// Pointers to `address + index * stride`. It is a vector if any of the three is.
  llvm::Value* pointer(ScalarKind kind, llvm::Value* address, llvm::Value* index, llvm::Value* stride);
  llvm::Value* pointer(ScalarKind kind, llvm::Value* address, llvm::Value* index);
  /// Loads neighbouring elements from one pointer, or gathers them from a vector of pointers.
  llvm::Value* load(ScalarKind kind, llvm::Value* pointer, unsigned lanes, llvm::Value* mask);
  /// Loads elements that lie `step` apart, with whole vectors.
  llvm::Value* load_spaced(ScalarKind kind, llvm::Value* pointer, unsigned lanes, unsigned step);
  /// Loads the bit at an address in bits, or gathers those at a vector of them.
  llvm::Value* load_bits(llvm::Value* address, llvm::Value* mask);
  /// Loads neighbouring bits, and touches no byte that holds none of them.
  llvm::Value* load_bit_run(llvm::Value* address, unsigned lanes);
  /// Loads from 0 to 8 bytes as a word. It may read others of their pages.
  llvm::Value* load_bytes(llvm::Value* address, llvm::Value* count, llvm::Value* mask);
  llvm::Value* same_memory(llvm::Value* left, llvm::Value* right, llvm::Value* count);
  /// Copies `count` bytes between addresses. If it `has_room`, it may write 64 more.
  void copy(llvm::Value* to, llvm::Value* from, llvm::Value* count, bool has_room);
  void store(llvm::Value* x, llvm::Value* pointer, llvm::Value* mask);
  /// Stores the first `count` lanes of `x`, and touches nothing after them.
  void store_front(llvm::Value* x, llvm::Value* pointer, llvm::Value* count);
  /// Asks for the memory at one pointer, or at each of a vector of them.
  void prefetch(llvm::Value* pointer);
  /// Asks for each line that holds any of `lanes` neighbours of `size` bytes.
  void prefetch_run(llvm::Value* pointer, std::uint64_t size, unsigned lanes);
  /// Stores the lanes of `mask` side by side. Unless `is_exact`, it may write as many as `x` has.
  void compress(llvm::Value* x, llvm::Value* pointer, llvm::Value* mask, bool is_exact);

 private:
  llvm::Value* divide(ir::BinaryOp op, ScalarKind kind, llvm::Value* x, llvm::Value* y);
  llvm::Value* compare(ir::BinaryOp op, ScalarKind kind, llvm::Value* x, llvm::Value* y);
  llvm::Value* saturate(ScalarKind from, ScalarKind to, llvm::Value* x);
  llvm::Value* call_math(std::string_view name, ScalarKind kind, llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* lanes_from(llvm::Value* x, unsigned first, unsigned count);
  llvm::Value* load_narrow(ScalarKind kind, llvm::Value* pointer, llvm::Value* mask);
  llvm::Value* gather_in_turn(ScalarKind kind, llvm::Value* pointers, llvm::Value* mask);
  /// What idle lanes read.
  llvm::Value* zero_word();
  llvm::Value* as_stored(llvm::Value* x);
  llvm::Value* permute_to_front(llvm::Value* x, llvm::Value* bits);

  llvm::Function& function_;
  Target target_;
  llvm::AllocaInst* zero_word_ = nullptr;
};

}  // namespace spotweld::compiler::cpu

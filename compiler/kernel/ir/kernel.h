#pragma once

// The kernel IR: structured imperative code over scalars, written for one lane, and shared by all targets.
//
// A `lane_for` runs its iterations side by side, in groups. Inside it, a statement acts on the lanes that
// reach it, the *active* ones. An effect whose operands are the same in every lane happens once, if any lane
// is active: so it is with a call, or an assignment to a local from outside the loop. Lane loops do not nest.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ir/core/failure.h"
#include "ir/core/operators.h"

namespace spotweld::compiler::kernel {

/// A constant, or a register. A register is set once, unless it is a local. Addresses are i64.
struct Operand {
  static constexpr std::int32_t kConstant = -1;

  ScalarKind kind = ScalarKind::i64;
  std::int32_t id = kConstant;
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_constant() const { return id == kConstant; }
  [[nodiscard]] ir::Scalar scalar() const { return {kind, bits}; }
  bool operator==(const Operand&) const = default;
};

using Operands = std::vector<Operand>;

inline Operand constant(ir::Scalar value) { return {value.kind, Operand::kConstant, value.bits}; }
inline Operand integer(std::int64_t value) { return constant(ir::Scalar::of(value)); }
inline Operand boolean(bool value) { return constant(ir::Scalar::of(value)); }

/// The most lanes that a target runs side by side.
inline constexpr std::int64_t kMaxLanes = 64;

/// The comments list each one's operands. `result` is what it sets.
enum class Opcode : std::uint8_t {
  parameter,  ///< The kernel's parameter number `attribute`.
  unary,      ///< x. The attribute is the operator.
  binary,     ///< x, y. The attribute is the operator. Division by zero gives any value.
  cast,       ///< x.
  bitcast,    ///< x.
  select,     ///< condition, x, y.
  load,       ///< address, index, stride in bytes.
  load_bit,   ///< address, in bits.
  /// address, count. From 0 to 8 bytes as a u64, low ones first. Only on a CPU.
  load_bytes,
  same_memory,  ///< address, address, count of bytes, outside lanes. Only on a CPU.
  store,        ///< address, index, x. The elements are packed.
  /// to, from, count of bytes, outside lanes. With the attribute 1, it may also write to the `kMaxLanes`
  /// bytes that follow. Only on a CPU.
  copy,
  prefetch,  ///< address, index, stride in bytes. Only a hint, so the element need not exist.

  declare,  ///< x. The result is a new local. On a CPU, an attribute makes it an array of so many.
  read,     ///< local, and for an array an index that all lanes share.
  assign,   ///< x, and likewise an index. The result is the local.
  /// x, and likewise an index. Combines it, by the attribute and in any order, into the local that is the
  /// result. Into an array, it may go to any lane.
  accumulate,
  /// (address, x)... Stores the active lanes in order from the index in the local that is the result, and
  /// advances that. Unless the attribute is 1, it may also write to the `kMaxLanes` elements that follow.
  /// An attribute above 1 says that so many values share one address, and each lane stores them side by side.
  compress,

  first_lane,    ///< x, as the first active lane has it.
  last_lane,     ///< x, as the last active lane has it.
  middle_lane,   ///< x, as some active lane has it, which is in the middle if all are.
  all_lanes,     ///< Whether x is true in every active lane.
  active_lanes,  ///< x. In how many active lanes it is true.
  scan_lanes,    ///< x, combined by the attribute over the active lanes up to this one.
  lane_count,    ///< How many lanes there are, active or not.
  /// x, y. Gives x as the lane `attribute` places before this one has it, or y if there is no such lane.
  /// Every lane must be active.
  lane_before,

  require,  ///< condition. Leaves the kernel with the site in the attribute unless it holds.
  bounded,  ///< index, length. Gives the index, and fails like `require` unless it is below the length.
  call,     ///< The arguments of the `Service` in the attribute.

  branch,      ///< condition. Two blocks.
  serial_for,  ///< count. The result is the index.
  /// count. The same. The attribute is how many registers wide it would like to be. Its blocks run before the
  /// first group, for each group, and after the last. A local of the first has a value for each lane.
  lane_for,
  repeat,  ///< condition, which the block sets. Runs the block until that is false.
  /// Runs the block for each active lane alone, in order. On a CPU it may assign that lane's value of a
  /// local. If it has a key, lanes that differ in that need not take turns.
  each_lane,

  // These are for GPUs, where tasks run side by side in blocks.
  shared,   ///< The address of `attribute` bytes that a block's tasks share. Nothing is added to it.
  barrier,  ///< Waits for the block's other tasks. If it is not outermost, the kernel must be unable to fail.
  atomic,   ///< address, index, x. Each active lane combines x into the element, by the attribute.
  /// address, index, x, all in lanes. Stores x, atomically, if the element is zero. Gives what it was.
  claim,
  /// address, index, in lanes. Each active lane in turn gives the element, and adds one. The elements are the
  /// task's own, and their indices differ only in their low 8 bits.
  ticket,
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  Opcode opcode = Opcode::parameter;
  Operand result;
  Operands operands;
  std::int32_t attribute = 0;
  std::vector<Block> blocks;
  /// Of a loop: whether no memory bounds its number of rounds.
  bool is_open_ended = false;

  [[nodiscard]] ir::UnaryOp unary_op() const { return static_cast<ir::UnaryOp>(attribute); }
  [[nodiscard]] ir::BinaryOp binary_op() const { return static_cast<ir::BinaryOp>(attribute); }
  /// Whether it is a few instructions that touch no memory and cannot fail.
  [[nodiscard]] bool is_cheap_and_pure() const;
  /// Whether its result is a new register, and not a local that it changes.
  [[nodiscard]] bool defines_result() const;
};

/// Visits the statements at every depth, each before those inside it.
void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit);

/// A place where a kernel can fail.
struct Site {
  ir::Failure failure;
  std::vector<ScalarKind> details;
};

struct Kernel {
  Block body;
  std::int32_t register_count = 0;
  std::vector<Site> sites;
  std::size_t state_words = 0;
  std::size_t output_words = 0;
};

/// Removes what has no effect on memory, and no `require` depends on.
void remove_dead_statements(Kernel& kernel);

/// Text for people. Kernels with equal text have equal machine code.
std::string to_text(const Kernel& kernel);

}  // namespace spotweld::compiler::kernel

#pragma once

#include <functional>
#include <optional>

#include "compiler/kernel/ir/abi.h"
#include "compiler/kernel/ir/kernel.h"
#include "compiler/machine.h"

namespace spotweld::compiler::kernel {

/// A register that can be assigned again.
struct Local {
  Operand slot;
};

/// Writes a kernel, statement by statement, and folds what is constant.
class Code {
 public:
  using Body = std::function<void()>;
  using LoopBody = std::function<void(Operand index)>;

  /// A diagnosing kernel has no lanes, so it fails where the interpreter would, and it records the details.
  explicit Code(bool is_diagnosing, Machine machine = Machine::cpu);
  [[nodiscard]] Kernel finish() &&;

  [[nodiscard]] bool is_diagnosing() const { return is_diagnosing_; }
  [[nodiscard]] Machine machine() const { return machine_; }
  /// Whether statements written now run in several lanes at once.
  [[nodiscard]] bool in_lanes() const { return scope_ == Scope::lanes; }
  [[nodiscard]] bool can_open_lanes() const { return scope_ == Scope::task && !is_diagnosing_; }

  /// Writes one statement that gives a value. The functions below cover the common ones.
  Operand compute(Opcode opcode, ScalarKind kind, Operands operands, std::int32_t attribute = 0);

  Operand parameter(Parameter which) { return compute(Opcode::parameter, ScalarKind::i64, {}, which); }
  Operand unary(ir::UnaryOp op, Operand x);
  Operand binary(ir::BinaryOp op, Operand x, Operand y);
  Operand add(Operand x, Operand y) { return binary(ir::BinaryOp::add, x, y); }
  Operand subtract(Operand x, Operand y) { return binary(ir::BinaryOp::subtract, x, y); }
  Operand multiply(Operand x, Operand y) { return binary(ir::BinaryOp::multiply, x, y); }
  Operand both(Operand x, Operand y) { return binary(ir::BinaryOp::bit_and, x, y); }
  Operand equal(Operand x, Operand y) { return binary(ir::BinaryOp::equal, x, y); }
  Operand less(Operand x, Operand y) { return binary(ir::BinaryOp::less, x, y); }
  Operand negation(Operand x) { return unary(ir::UnaryOp::invert, x); }
  /// Whether `x` holds in every active lane.
  Operand all_lanes(Operand x) { return compute(Opcode::all_lanes, ScalarKind::boolean, {x}); }
  /// Whether `0 <= index < length`.
  Operand within(Operand index, Operand length);
  Operand cast(ScalarKind kind, Operand x);
  Operand select(Operand condition, Operand x, Operand y);

  Operand load(ScalarKind kind, Operand address, Operand index, Operand stride);
  Operand load(ScalarKind kind, Operand address, Operand index) {
    return load(kind, address, index, integer(size_of(kind)));
  }
  void store(Operand address, Operand index, Operand x);
  void prefetch(Operand address, Operand index, Operand stride) {
    write({Opcode::prefetch, {}, {address, index, stride}});
  }
  /// A scalar that is held as a `Word`.
  Operand load_word(ScalarKind kind, Operand address, std::size_t index);
  void store_word(Operand address, std::size_t index, Operand x);

  Local declare(Operand initial) { return {compute(Opcode::declare, initial.kind, {initial})}; }
  Operand read(const Local& local) { return compute(Opcode::read, local.slot.kind, {local.slot}); }
  void assign(const Local& local, Operand x) { write({Opcode::assign, local.slot, {x}}); }
  /// The same for `count` locals, of which a CPU picks one at run time.
  Local declare(Operand initial, std::int32_t count) {
    return {compute(Opcode::declare, initial.kind, {initial}, count)};
  }
  Operand read(const Local& array, Operand index) {
    return compute(Opcode::read, array.slot.kind, {array.slot, index});
  }
  void assign(const Local& array, Operand index, Operand x) {
    write({Opcode::assign, array.slot, {x, index}});
  }
  void accumulate(const Local& local, ir::BinaryOp op, Operand x);
  void accumulate(const Local& array, Operand index, ir::BinaryOp op, Operand x);
  /// `columns` holds (address, value) pairs. Outside lanes this stores one value.
  void compress(const Local& cursor, const Operands& columns, bool is_exact);
  /// In a CPU's lanes, and under no condition.
  void interleave(const Local& cursor, Operand address, const Operands& values);

  void require(Operand condition, const ir::Failure& failure, const Operands& details);
  /// Gives `index`, once it is known to be below `length`. Unless `is_kept`, the check goes if the index is
  /// not used.
  Operand bounded(Operand index, Operand length, const ir::Failure& failure, bool is_kept);
  Operand call(Service service, Operands arguments);

  /// The statements that `body` writes, kept aside.
  Block aside(const Body& body);
  void write(Statement statement) { block_.push_back(std::move(statement)); }
  void branch(Operand condition, const Body& on_true, const Body& on_false = [] {});
  void serial_for(Operand count, const LoopBody& body);
  /// A serial loop, with no `before` or `after`, where lanes cannot open.
  void lane_for(
      Operand count, const LoopBody& body, std::int32_t registers = 1, const Body& before = [] {},
      const Body& after = [] {});
  void repeat(const std::function<Operand()>& body);
  /// Marks the loop that was just written.
  void mark_open_ended() { block_.back().is_open_ended = true; }
  /// With a `key`, the body must be fit for lanes, and touch no memory that it would for another key.
  void each_lane(const Body& body, std::optional<Operand> key = std::nullopt);
  /// What `value` gives for each lane alone.
  Operand lane_by_lane(ScalarKind kind, const std::function<Operand()>& value);

  /// The arena for what is made now. The caller must then allocate from it.
  Operand arena();
  /// Writes `body` with a new arena, which is released at its end.
  void with_arena(const Body& body);
  /// Writes one iteration of a source loop, with an arena of its own.
  void iteration(Operand index, const Body& body);

 private:
  enum class Scope : std::uint8_t { task, lanes, one_lane };

  Operand new_register(ScalarKind kind) { return {kind, kernel_.register_count++}; }
  std::int32_t add_site(const ir::Failure& failure, const Operands& details);
  Block aside_in(Scope scope, const Body& body);

  Kernel kernel_;
  Block block_;
  Scope scope_ = Scope::task;
  bool is_diagnosing_;
  Machine machine_;
  std::optional<Operand> position_;
  std::vector<bool> arena_is_used_ = {false};
};

}  // namespace spotweld::compiler::kernel

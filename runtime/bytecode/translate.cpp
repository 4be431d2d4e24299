#include <algorithm>
#include <map>
#include <unordered_map>

#include "compiler/kernel/ir/code.h"
#include "compiler/kernel/ir/shapes.h"
#include "ir/core/error.h"
#include "runtime/bytecode/bytecode.h"

namespace spotweld::runtime::bytecode {
namespace {

namespace kernel = compiler::kernel;
using kernel::Opcode;
using kernel::Operand;
using kernel::Statement;

ScalarKind bits_kind(ScalarKind kind) {
  return !is_float(kind) ? kind : kind == ScalarKind::f32 ? ScalarKind::u32 : ScalarKind::u64;
}

// It takes the arguments of an `ir::OperatorLoop`.
kernel::Kernel maths_kernel(const Statement& statement) {
  kernel::Code code(false);
  const auto argument = [&](std::size_t number) {
    return code.load_word(ScalarKind::i64, code.parameter(kernel::kArguments), number);
  };
  const ScalarKind kind = statement.result.kind;
  code.serial_for(argument(5), [&](Operand i) {
    kernel::Operands operands;
    for (std::size_t first = 1; operands.size() < statement.operands.size(); first += 2) {
      const Operand index = code.multiply(i, argument(first + 1));
      operands.push_back(code.load(kind, argument(first), index, kernel::integer(sizeof(Word))));
    }
    const Operand result = code.compute(statement.opcode, kind, operands, statement.attribute);
    const Operand bits = code.cast(ScalarKind::u64, code.compute(Opcode::bitcast, bits_kind(kind), {result}));
    code.store(argument(0), i, bits);
  });
  return std::move(code).finish();
}

class Translator {
 public:
  Translator(const kernel::Kernel& kernel, const compiler::cpu::Target& target, const Link& link)
      : target_(target), link_(link), shapes_(find_shapes(kernel)), slots_(kernel.register_count) {
    for_each_statement(kernel.body, [&](const Statement& statement) {
      for (const Operand& operand : statement.operands) {
        if (operand.is_constant() && constants_.emplace(operand.bits, code_.constants.size()).second)
          code_.constants.push_back(operand.bits);
      }
    });
    code_.registers = code_.constants.size();
    code_.body = translate(kernel.body);
  }

  Bytecode finish() && { return std::move(code_); }

 private:
  Slot allocate(bool has_lanes, std::size_t count = 1) {
    const Slot slot{static_cast<std::uint32_t>(code_.registers), has_lanes ? 1U : 0U};
    code_.registers += count * (has_lanes ? lanes_ : 1);
    return slot;
  }

  [[nodiscard]] Slot slot_of(const Operand& operand) const {
    return operand.is_constant() ? Slot{constants_.at(operand.bits), 0} : slots_[operand.id];
  }

  Instructions translate(const kernel::Block& block) {
    Instructions instructions;
    instructions.reserve(block.size());
    for (const Statement& statement : block) {
      if (statement.opcode != Opcode::prefetch) instructions.push_back(translate(statement));
    }
    return instructions;
  }

  Instruction translate(const Statement& statement) {
    const Operand& result = statement.result;
    const kernel::Operands& operands = statement.operands;
    if (statement.opcode == Opcode::lane_for)
      lanes_ = std::min<std::int64_t>(std::int64_t{target_.lanes} * statement.attribute, kernel::kMaxLanes);
    if (statement.defines_result()) {
      const std::int32_t count = statement.opcode == Opcode::declare ? std::max(statement.attribute, 1) : 1;
      slots_[result.id] = allocate(shapes_[result.id] != kernel::Shape::uniform, count);
    }
    Instruction made{.opcode = statement.opcode, .kind = result.kind, .attribute = statement.attribute};
    if (!result.is_constant()) made.result = slots_[result.id];
    if (statement.opcode == Opcode::lane_for) {
      add_lane_blocks(statement, made);
    } else {
      for (const kernel::Block& block : statement.blocks) made.blocks.push_back(translate(block));
    }
    const std::array places = {&made.x, &made.y, &made.z};
    for (std::size_t i = 0; i < std::min(operands.size(), places.size()); ++i)
      *places[i] = slot_of(operands[i]);
    complete(statement, made);
    return made;
  }

  void complete(const Statement& statement, Instruction& made) {
    const kernel::Operands& operands = statement.operands;
    const auto computes = [&](ir::OperatorLoop loop) {
      made.opcode = Opcode::unary;
      made.loop = loop;
    };
    switch (statement.opcode) {
      case Opcode::unary:
        if (is_transcendental(statement.unary_op())) return call_maths(statement, made);
        return computes(loop_of(statement.unary_op(), made.kind));
      case Opcode::binary:
        if (is_transcendental(statement.binary_op())) return call_maths(statement, made);
        return computes(loop_of(statement.binary_op(), operands[0].kind));
      case Opcode::cast:
        return computes(ir::conversion_loop(operands[0].kind, made.kind));
      case Opcode::bitcast:
        return computes(ir::conversion_loop(ScalarKind::u64, bits_kind(made.kind)));
      case Opcode::store:
        made.kind = operands[2].kind;
        return;
      case Opcode::read:
      case Opcode::assign:
        made.attribute = operands.size() > 1 ? 1 : 0;
        return;
      case Opcode::accumulate:
        if (const auto totals = totals_.find(statement.result.id); totals != totals_.end())
          made.result = totals->second;
        // Into an array, lanes that are a register apart share a total.
        made.attribute = operands.size() > 1
                             ? static_cast<std::int32_t>(target_.register_bits / 8 / size_of(made.kind))
                             : 0;
        [[fallthrough]];
      case Opcode::scan_lanes:
        made.loop = loop_of(statement.binary_op(), made.kind);
        made.identity = identity(statement.binary_op(), made.kind).bits;
        return;
      case Opcode::compress:
      case Opcode::call:
        for (const Operand& operand : operands) made.operands.emplace_back(slot_of(operand), operand.kind);
        return;
      default:
        ensure(statement.opcode < Opcode::shared, "a GPU's statement in a CPU's kernel");
    }
  }

  void call_maths(const Statement& statement, Instruction& made) {
    kernel::Entry& function = functions_[{statement.opcode, statement.attribute, made.kind}];
    if (function == nullptr) function = link_(maths_kernel(statement));
    made.opcode = Opcode::binary;
    made.function = function;
  }

  // A fourth block lists the locals from outside that have a total in each lane, which is their `x`.
  void add_lane_blocks(const Statement& loop, Instruction& made) {
    made.attribute = static_cast<std::int32_t>(lanes_);
    Instructions totals;
    std::vector<bool> is_inner(slots_.size());
    for_each_statement(loop.blocks[1], [&](const Statement& statement) {
      const Operand& local = statement.result;
      if (statement.opcode == Opcode::declare) is_inner[local.id] = true;
      if (statement.opcode != Opcode::accumulate || statement.operands.size() > 1 || is_inner[local.id] ||
          totals_.contains(local.id))
        return;
      totals.push_back({.result = slots_[local.id],
                        .x = totals_[local.id] = allocate(true),
                        .loop = loop_of(statement.binary_op(), local.kind),
                        .identity = identity(statement.binary_op(), local.kind).bits});
    });
    for (const kernel::Block& block : loop.blocks) made.blocks.push_back(translate(block));
    made.blocks.push_back(std::move(totals));
    totals_.clear();
    lanes_ = 1;
  }

  const compiler::cpu::Target& target_;
  const Link& link_;
  std::vector<kernel::Shape> shapes_;
  std::vector<Slot> slots_;
  std::unordered_map<Word, std::uint32_t> constants_;
  std::map<std::int32_t, Slot> totals_;
  std::map<std::tuple<Opcode, std::int32_t, ScalarKind>, kernel::Entry> functions_;
  std::size_t lanes_ = 1;
  Bytecode code_;
};

}  // namespace

Bytecode translate(const kernel::Kernel& kernel, const compiler::cpu::Target& target, const Link& link) {
  return Translator(kernel, target, link).finish();
}

}  // namespace spotweld::runtime::bytecode

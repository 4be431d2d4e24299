#include "compiler/cuda/registers.h"

#include <algorithm>

#include "compiler/kernel/ir/abi.h"

namespace spotweld::compiler::cuda {

using namespace kernel;

Registers::Registers(const Kernel& kernel)
    : shapes_(find_shapes(kernel)), origins_(kernel.register_count), is_in_lanes_(kernel.register_count) {
  survey(kernel.body, nullptr);
}

void Registers::survey(const Block& block, const Statement* lane_loop) {
  for (const Statement& statement : block) {
    const Opcode opcode = statement.opcode;
    const Statement* inner_loop = opcode == Opcode::each_lane ? nullptr : lane_loop;
    if (opcode == Opcode::lane_for) accumulations_[inner_loop = &statement] = {};
    if (statement.defines_result()) {
      is_in_lanes_[statement.result.id] = inner_loop != nullptr;
      origins_[statement.result.id] = note_origin(statement);
    }
    if (opcode == Opcode::call) arenas_.insert(statement.operands[0].bits);
    if (opcode == Opcode::accumulate && lane_loop != nullptr && !is_in_lanes(statement.result)) {
      auto& found = accumulations_[lane_loop];
      if (std::ranges::find(found, statement.result, &Statement::result) == found.end())
        found.push_back(&statement);
    }
    for (const Block& inner : statement.blocks) survey(inner, inner_loop);
  }
}

Registers::Origin Registers::note_origin(const Statement& statement) {
  if (statement.opcode == Opcode::shared) {
    shared_bytes_.emplace(statement.result.id, statement.attribute);
    return Origin::shared;
  }
  if (statement.opcode == Opcode::parameter && statement.attribute <= kState)
    return statement.attribute == kArguments ? Origin::arguments : Origin::state;
  const Origin first = statement.operands.empty() ? Origin::computed : origin(statement.operands[0]);
  if (first == Origin::arguments || first == Origin::state) {
    argument_words_ = std::max<std::size_t>(argument_words_, statement.operands[1].bits + 1);
    return first == Origin::arguments ? Origin::input : Origin::computed;
  }
  // An offset is always the second operand.
  const bool advances = statement.opcode == Opcode::binary && statement.binary_op() == ir::BinaryOp::add;
  return advances && first == Origin::input ? Origin::input : Origin::computed;
}

Registers::Origin Registers::origin(const Operand& operand) const {
  return operand.is_constant() ? Origin::computed : origins_[operand.id];
}

bool Registers::is_in_lanes(const Operand& operand) const {
  return !operand.is_constant() && is_in_lanes_[operand.id];
}

bool Registers::is_uniform(const Operand& operand) const {
  return operand.is_constant() || shapes_[operand.id] == Shape::uniform;
}

bool Registers::is_private(const Statement& statement) const {
  // clang-format off
  switch (statement.opcode) {
    case Opcode::compress: case Opcode::first_lane: case Opcode::last_lane: case Opcode::middle_lane: case Opcode::all_lanes:
    case Opcode::active_lanes: case Opcode::scan_lanes: case Opcode::call: case Opcode::each_lane: case Opcode::ticket:
    case Opcode::lane_count: case Opcode::lane_before:
      return false;
    case Opcode::assign: return is_in_lanes(statement.result);
    case Opcode::store: return !is_uniform(statement.operands[0]) || !is_uniform(statement.operands[1]);
    default: return std::ranges::all_of(statement.blocks, [this](const Block& inner) { return is_private(inner); });
  }
  // clang-format on
}

bool Registers::is_private(const Block& block) const {
  return std::ranges::all_of(block, [this](const Statement& statement) { return is_private(statement); });
}

Operands Registers::borrowed_by(const Block& block) const {
  Operands borrowed;
  const auto see = [&](const Operand& operand) {
    if (is_in_lanes(operand) && std::ranges::find(borrowed, operand) == borrowed.end())
      borrowed.push_back(operand);
  };
  for_each_statement(block, [&](const Statement& statement) {
    see(statement.result);
    std::ranges::for_each(statement.operands, see);
  });
  return borrowed;
}

const std::vector<const Statement*>& Registers::accumulations(const Statement& loop) const {
  return accumulations_.at(&loop);
}

}  // namespace spotweld::compiler::cuda

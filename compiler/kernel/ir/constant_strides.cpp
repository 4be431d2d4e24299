#include "compiler/kernel/ir/constant_strides.h"

#include <optional>
#include <vector>

namespace spotweld::compiler::kernel {
namespace {

/// Assumes that each local keeps its first value, and gives that up for those that are seen not to.
class ConstantLocals {
 public:
  explicit ConstantLocals(const Kernel& kernel)
      : values_(kernel.register_count), varies_(kernel.register_count) {
    for (bool has_learnt = true; has_learnt;) {
      has_learnt = false;
      for_each_statement(kernel.body, [&](const Statement& statement) { has_learnt |= follow(statement); });
    }
  }

  void substitute(Block& block) const {
    for (Statement& statement : block) {
      if (statement.opcode == Opcode::load)
        statement.operands[2] = value_of(statement.operands[2]).value_or(statement.operands[2]);
      for (Block& inner : statement.blocks) substitute(inner);
    }
  }

 private:
  [[nodiscard]] std::optional<Operand> value_of(const Operand& operand) const {
    return operand.is_constant() ? operand : values_[operand.id];
  }

  /// Gives whether it has found that a local varies.
  bool follow(const Statement& statement) {
    if (statement.result.is_constant() || varies_[statement.result.id]) return false;
    std::optional<Operand>& value = values_[statement.result.id];
    if (statement.opcode == Opcode::declare || statement.opcode == Opcode::read)
      value = value_of(statement.operands[0]);
    if (statement.defines_result() || !value) return false;
    if (statement.opcode == Opcode::assign && value_of(statement.operands[0]) == value) return false;
    value.reset();
    varies_[statement.result.id] = true;
    return true;
  }

  std::vector<std::optional<Operand>> values_;
  std::vector<bool> varies_;
};

}  // namespace

void fold_constant_strides(Kernel& kernel) { ConstantLocals(kernel).substitute(kernel.body); }

}  // namespace spotweld::compiler::kernel

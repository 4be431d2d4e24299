#include "compiler/cuda/values.h"

#include <fmt/format.h>

#include "compiler/cuda/abi.h"
#include "compiler/cuda/scalars.h"
#include "ir/core/error.h"

namespace spotweld::compiler::cuda {
namespace {

using namespace kernel;
using Origin = Registers::Origin;

std::string parameter_text(std::int32_t which) {
  // clang-format off
  switch (which) {
    case kTask: return fmt::format("i64(words.at[{}])", int{kReportAddress});
    case kOutput: return fmt::format("i64(words.at[{}] + {})", int{kReportAddress}, kReportWords * sizeof(Word));
    case kBlock: return "i64(blockIdx.x)";
    case kTaskInBlock: return "i64(threadIdx.x / 32)";
    default: return "i64(0)";  // Loads from the others name their words.
  }
  // clang-format on
}

std::string word_text(const Registers& registers, std::uint64_t index) {
  if (registers.argument_words() <= kMostDirectWords)
    return fmt::format("words.at[{}]", kPreambleWords + index);
  return fmt::format("__ldg(global_at<u64>(words.at[{}], {}))", int{kArgumentsAddress}, index);
}

std::string load_text(const Registers& registers, ScalarKind kind, const Operands& operands) {
  const Operand& stride = operands[2];
  const Origin origin = registers.origin(operands[0]);
  if (origin == Origin::arguments || origin == Origin::state)
    return fmt::format("from_word<{}>({})", name_of(kind), word_text(registers, operands[1].bits));
  if (origin == Origin::shared) return "*" + pointer_text(registers, kind, operands[0], text_of(operands[1]));
  const std::string place =
      fmt::format("{}, {}, {}", text_of(operands[0]), text_of(operands[1]), text_of(stride));
  // The runtime aligns every column, so only a kernel that walks bytes can be out of step.
  if (stride.is_constant() && stride.bits % size_of(kind) != 0)
    return fmt::format("load_unaligned<{}>(global_at<u8>({}))", name_of(kind), place);
  const bool is_bool = kind == ScalarKind::boolean;
  const std::string pointer =
      fmt::format("global_at<{}>({})", name_of(is_bool ? ScalarKind::u8 : kind), place);
  return (origin == Origin::input ? "__ldg(" + pointer + ")" : "*" + pointer) + (is_bool ? " != 0" : "");
}

}  // namespace

std::string text_of(const Operand& operand) {
  return operand.is_constant() ? literal_text(operand.scalar()) : fmt::format("r{}", operand.id);
}

std::string pointer_text(const Registers& registers, ScalarKind kind, const Operand& address,
                         const std::string& index) {
  if (registers.origin(address) == Origin::shared)
    return fmt::format("(({}*)shared{} + {})", name_of(kind), address.id, index);
  return fmt::format("global_at<{}>({}, {})", name_of(kind), text_of(address), index);
}

std::string value_text(const Registers& registers, const Statement& statement) {
  const Operands& operands = statement.operands;
  const auto at = [&](std::size_t i) { return text_of(operands[i]); };
  const ScalarKind kind = statement.result.kind;
  // clang-format off
  switch (statement.opcode) {
    case Opcode::parameter: return parameter_text(statement.attribute);
    case Opcode::unary: return unary_text(statement.unary_op(), kind, at(0));
    case Opcode::binary: return binary_text(statement.binary_op(), operands[0].kind, at(0), at(1));
    case Opcode::cast: return cast_text(operands[0].kind, kind, at(0));
    case Opcode::bitcast: return bitcast_text(kind, at(0));
    case Opcode::select: return fmt::format("{} ? {} : {}", at(0), at(1), at(2));
    case Opcode::load: return load_text(registers, kind, operands);
    case Opcode::load_bit: return fmt::format("(*global_at<u8>(u64({0}) / 8, 0) >> ({0} & 7) & 1) != 0", at(0));
    case Opcode::declare: case Opcode::read: case Opcode::bounded: return at(0);
    case Opcode::claim: return fmt::format("atomicCAS({}, u64(0), {})", pointer_text(registers, kind, operands[0], at(1)), at(2));
    default: internal_error("a statement that no GPU thread can run alone");
  }
  // clang-format on
}

}  // namespace spotweld::compiler::cuda

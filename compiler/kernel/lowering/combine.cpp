#include "compiler/kernel/lowering/combine.h"

#include "compiler/kernel/lowering/expressions.h"
#include "ir/core/build.h"
#include "ir/core/combiner.h"

namespace spotweld::compiler::kernel {

Operands identities(Code& code, const ir::BuilderType& builder) {
  return scalars(ExpressionLowering(code, true).lower(identity_code(builder)));
}

Operands combined(Code& code, const ir::BuilderType& builder, const Operands& left, const Operands& right) {
  const ir::Expr first = ir::variable("left", builder.value);
  const ir::Expr second = ir::variable("right", builder.value);
  ExpressionLowering lowering(code, true);
  lowering.bind(first, flat_item(builder.value, left));
  lowering.bind(second, flat_item(builder.value, right));
  return scalars(lowering.lower(combine_code(builder, first, second)));
}

std::optional<Operand> keeps_left(Code& code, const ir::BuilderType& builder, const Operands& left,
                                  const Operands& right) {
  const auto& [parameters, body] = builder.combiner.custom->function;
  const auto* choice = body.as<ir::If>();
  if (choice == nullptr || !choice->on_true.body.is(parameters[0])) return std::nullopt;
  ExpressionLowering lowering(code, true);
  lowering.bind(parameters[0], flat_item(builder.value, left));
  lowering.bind(parameters[1], flat_item(builder.value, right));
  return lowering.lower(choice->condition).operand;
}

Operands finished(Code& code, const ir::BuilderType& builder, const Operands& total) {
  const ir::CustomCombiner* custom = builder.combiner.custom.get();
  if (custom == nullptr || !custom->finish) return total;
  ExpressionLowering lowering(code, true);
  lowering.bind(custom->finish->parameters[0], flat_item(builder.value, total));
  return scalars(lowering.lower(custom->finish->body));
}

}  // namespace spotweld::compiler::kernel

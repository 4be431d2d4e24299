#include "ir/interpreter/combine.h"

#include <array>
#include <vector>

#include "ir/core/combiner.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::ir {

Value identity(const BuilderType& builder) { return interpret(Lambda{{}, identity_code(builder)}, {}); }

Value combine(const BuilderType& builder, const Value& left, const Value& right) {
  const Combiner& combiner = builder.combiner;
  if (combiner.custom != nullptr) return interpret(combiner.custom->function, std::array{left, right});
  std::vector<Scalar> totals = flatten(left);
  const std::vector<Scalar> scalars = flatten(right);
  for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = apply(combiner.op, totals[i], scalars[i]);
  return unflatten(builder.value, totals);
}

}  // namespace spotweld::ir

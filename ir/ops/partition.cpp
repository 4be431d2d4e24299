#include "ir/ops/partition.h"

namespace spotweld::ir::ops {

// The partitioner's type is known only once `keyed` has been called, so this cannot use `for_each`.
Expr partition(const Expr& vector, const BinaryFunction& keyed, const Expr& count) {
  Exprs inputs = loop_inputs(vector);
  Exprs parameters = loop_parameters(inputs, ScalarKind::boolean);
  const Expr entry = keyed(parameters[1], loop_element(parameters));
  const Expr builder = partitioner(entry[1].type(), count);
  parameters[0] = variable("b", builder.type());
  const Expr body = merge(parameters[0], entry);
  return result(make(For{std::move(inputs), builder, {std::move(parameters), body}}));
}

}  // namespace spotweld::ir::ops

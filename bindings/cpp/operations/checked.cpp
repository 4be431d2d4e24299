#include <spotweld/checked.h>

#include "bindings/cpp/operands.h"
#include "ir/ops/registry.h"

namespace spotweld {

AnyLazy checked_cast(ScalarKind kind, const AnyLazy& operand) {
  return detail::broadcast(
      operand, [&](const ir::Expr& x) { return ir::ops::call_on_values("checkedcast", {x}, kind); });
}

AnyLazy try_cast(ScalarKind kind, const AnyLazy& operand) {
  return detail::broadcast(operand,
                           [&](const ir::Expr& x) { return ir::ops::call_on_values("trycast", {x}, kind); });
}

AnyLazy detail::checked_binary(std::string_view operation, std::string_view symbol, const Argument& left,
                               const Argument& right) {
  return broadcast_in(
      symbol, promote(symbol, left, right), left, right, ir::ops::Role::operand,
      [&](const ir::Expr& x, const ir::Expr& y) { return ir::ops::call_on_values(operation, {x, y}); });
}

}  // namespace spotweld

#include "ir/ops/scalar/checked.h"

#include <spotweld/checked.h>

#include "bindings/cpp/operands.h"

namespace spotweld {
namespace {

using ir::Expr;
using ir::ops::OnOverflow;

OnOverflow on_overflow(bool gives_null) { return gives_null ? OnOverflow::null : OnOverflow::fail; }

AnyLazy cast_each(ScalarKind kind, const AnyLazy& operand, OnOverflow policy) {
  return detail::broadcast(operand, [&](const Expr& x) { return ir::ops::checked_cast(kind, x, policy); });
}

}  // namespace

AnyLazy checked_cast(ScalarKind kind, const AnyLazy& operand) {
  return cast_each(kind, operand, OnOverflow::fail);
}
AnyLazy try_cast(ScalarKind kind, const AnyLazy& operand) {
  return cast_each(kind, operand, OnOverflow::null);
}

AnyLazy detail::checked_binary(std::string_view symbol, const Argument& left, const Argument& right,
                               bool gives_null) {
  return broadcast_in(symbol, promote(symbol, left, right), left, right, ir::ops::Role::operand,
                      [&](const Expr& x, const Expr& y) {
                        return ir::ops::checked_binary(ir::find_binary(symbol).value(), x, y,
                                                       on_overflow(gives_null));
                      });
}

AnyLazy detail::checked_negate(const AnyLazy& operand, bool gives_null) {
  return broadcast(operand,
                   [&](const Expr& x) { return ir::ops::checked_negate(x, on_overflow(gives_null)); });
}

AnyLazy detail::checked_sum(const AnyLazy& array, bool gives_null) {
  return wrap(ir::ops::checked_sum(unwrap(array), on_overflow(gives_null)));
}

}  // namespace spotweld

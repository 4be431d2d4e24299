#include <spotweld/nulls.h>

#include "bindings/cpp/operands.h"
#include "ir/ops/registry.h"

namespace spotweld::detail {

AnyLazy coalesce(const Argument& value, const Argument& fallback) {
  const Type& type = value.value.type();
  if (type.is_nullable() && type.non_null().is_vector())
    return spotweld::apply("coalesce", value.value, fallback.value);
  return broadcast_in(
      "coalesce", promote("coalesce", value, fallback), value, fallback, ir::ops::Role::peer,
      [](const ir::Expr& x, const ir::Expr& y) { return ir::ops::call_on_values("coalesce", {x, y}); });
}

}  // namespace spotweld::detail

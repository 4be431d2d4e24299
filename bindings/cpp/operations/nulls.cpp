#include "ir/ops/basic/nulls.h"

#include <spotweld/nulls.h>

#include "bindings/cpp/operands.h"
#include "ir/ops/scalar/coercion.h"

namespace spotweld::detail {

namespace ops = ir::ops;

AnyLazy is_null(const AnyLazy& value) { return broadcast(value, ops::is_null); }
AnyLazy value_or_error(const AnyLazy& value) { return broadcast(value, ops::value_or_error); }
AnyLazy drop_nulls(const AnyLazy& array) { return wrap(ops::drop_nulls(unwrap(array))); }

AnyLazy valid_when(const AnyLazy& value, const AnyLazy& condition) {
  return broadcast({unwrap(value), unwrap(condition)},
                   [](const ir::Exprs& two) { return ops::valid_when(two[0], two[1]); });
}

AnyLazy coalesce(const Argument& value, const Argument& fallback) {
  const Type& type = value.value.type();
  if (type.is_nullable() && type.non_null().is_vector())
    return wrap(ops::coalesce(unwrap(value.value), unwrap(fallback.value)));
  return broadcast_in("coalesce", promote("coalesce", value, fallback), value, fallback, ops::Role::peer,
                      ops::coalesce);
}

}  // namespace spotweld::detail

#pragma once

// Values beside the types that a plan gives them.

#include <vector>

#include "ir/core/expr.h"
#include "ir/ops/numbers/on_overflow.h"

namespace spotweld::substrait {

/// The value has the plan's type, except that it may be nullable, and that a decimal has no more digits than
/// it can need. Plans give a product 38 digits, and fewer are computed faster.
struct Typed {
  ir::Expr value;
  Type type;
};

/// A value whose own type is the plan's.
inline Typed as_it_is(const ir::Expr& value) { return {value, value.type().non_null()}; }

bool is_zoned(const Type& type);
/// Substrait's type for an instant names no zone, so a value keeps those of its `given` type.
Type in_zone_of(const Type& given, const Type& type);

/// `value`, converted.
Typed fit(const ir::Expr& value, const Type& declared,
          ir::ops::OnOverflow on_overflow = ir::ops::OnOverflow::fail);

/// The value in the plan's very type, as a result or a part of a list or a struct needs it.
ir::Expr in_full(const Typed& typed);
ir::Exprs in_full(const std::vector<Typed>& all);

ir::Exprs values_of(const std::vector<Typed>& all);

/// `values`, with the numbers among them in one type if they are integers or floats of several.
ir::Exprs promoted(ir::Exprs values);

}  // namespace spotweld::substrait

#pragma once

// Between values and the items of NumPy's dtypes, which .npy files and zarr arrays hold. An item is a scalar,
// an f16, a timestamp with no zone, or a duration. Times have NaT where values have null. `file` is for
// errors.

#include <string>

#include "ir/core/expr.h"
#include "ir/ops/scalar/literals.h"

namespace spotweld::jobs {

/// The item that holds every value of `type`, but for the nulls of numbers. Throws if there is none.
Type item_for(const std::string& file, const Type& type);

/// The type that has all that `item` can mean.
Type meaning_of(const Type& item);
/// A vector of items, in that type.
ir::Expr from_items(const ir::Expr& items);

/// A value, or each of a vector's, as `item`. Throws if such types do not convert, and on evaluation if a
/// value has no equal. A scalar or an f16 is never converted to another, and keeps its own type.
ir::Expr to_items(const std::string& file, const ir::Expr& values, const Type& item);
/// One value as `item`. A number converts to any other that holds it, and floats round.
ir::Scalar to_item(const std::string& file, const ir::ops::Constant& value, const Type& item);

}  // namespace spotweld::jobs

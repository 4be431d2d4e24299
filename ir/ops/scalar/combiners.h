#pragma once

// The combiners that have names.

#include <optional>
#include <string>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// `combiner`, made fit for values of `type`. Where that holds nulls, `+`, `*`, `min` and `max` skip them,
/// field by field, and give null if there was nothing else. They take the accumulators that logical types and
/// products of floats need. Any other combiner stays as it is.
Combiner combiner_for(const Combiner& combiner, const Type& type);

/// The mean, field by field. It is an f64 of numbers, and nullable of times.
Combiner mean_combiner(const Type& type);

/// For `op` min or max: of {value, i64 position} pairs, the extreme value and its lowest position. A value
/// is a scalar or logical, and may be nullable. As in NumPy, a NaN beats every number. A null beats nothing.
/// Negative positions count as higher than the others, and no pairs at all give the position -1.
Combiner position_combiner(BinaryOp op, const Type& pair);

/// The combiner that text calls "+", "*", "min", "max", "mean", "argmin" or "argmax", for values of `type`.
std::optional<Combiner> find_combiner(std::string_view name, const Type& type);

/// A combiner of values of `identity`'s type. `function` takes the earlier and the later, and must be
/// associative. See `CustomCombiner` for what a builder demands of both.
Combiner custom_combiner(const Expr& identity, const BinaryFunction& function, bool is_commutative,
                         std::string name = {});

/// The same for a user's, whose `identity` may be none: each total then starts from it, once. `finish`, if
/// there is one, makes the result of each total.
Combiner users_combiner(const Expr& identity, const BinaryFunction& function, bool is_commutative,
                        const UnaryFunction& finish = nullptr);

/// The combiner of `builder`, made so that partial totals may each start from its identity.
Combiner with_true_identity(const BuilderType& builder);

}  // namespace spotweld::ir::ops

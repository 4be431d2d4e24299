#pragma once

// How a plan holds a builder between steps.

#include <functional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// `type` with each builder replaced by its state: a merger's total, a vecmerger's vector, a partitioner's
/// {entries, number of groups}, or for any other the vector of what was merged.
Type state_type(const Type& type);

/// The state of a new builder, given its argument if it takes one.
ir::Expr initial_state(const ir::BuilderType& builder, const ir::Exprs& arguments);

/// For a builder or a struct of them, a value of the same shape with what `make` gives for each in turn.
ir::Expr for_each_builder(const Type& builders, const std::function<ir::Expr(std::size_t)>& make);

/// The part of `value` that stands for each builder of `builders`, in order.
ir::Exprs builder_parts(const Type& builders, const ir::Expr& value);

}  // namespace spotweld::compiler

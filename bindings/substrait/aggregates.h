#pragma once

// Aggregate and window functions.

#include "bindings/substrait/scope.h"

namespace spotweld::substrait {

struct TypedMeasure {
  ir::ops::Measure measure;
  std::optional<Type> type;  ///< The plan's, unless that is the measure's own.
};

/// An AggregateFunction.
TypedMeasure read_measure(const Encoded& function, Scope& scope);

/// The column that a function has made, in the plan's type.
Typed finished(const ir::Expr& column, const std::optional<Type>& type);

/// An Expression.WindowFunction, whose column is added to the scope's rows.
Typed read_window_call(const Encoded& function, Scope& scope);

/// A list of WindowRelFunction over one window, likewise.
std::vector<Typed> read_window_calls(const std::vector<Encoded>& functions, ir::ops::Window window,
                                     Scope& scope);

}  // namespace spotweld::substrait

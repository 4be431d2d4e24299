#pragma once

// A sort of numbered elements whose numbers alone are read. The runtime gives those positions directly, so
// the elements need be neither stored nor moved.

#include <cstddef>
#include <optional>

#include "compiler/analysis/number_order.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// `map(sort(numbered, compare), |x| x.$field)`, where that field of each element of `numbered` is its index.
struct Argsort {
  ir::Expr numbered;
  ir::Lambda compare;
  std::size_t field = 0;
  ir::Expr length;
  ir::Expr keys;  ///< The vector of numbers by which it sorts.
  NumberOrder order;
};

/// If `expr` is one, written as a single expression.
std::optional<Argsort> as_argsort(const ir::Expr& expr);

/// `block`, with the bindings that make up each argsort joined into such an expression.
ir::Let with_argsorts_joined(const ir::Let& block);

}  // namespace spotweld::compiler

#pragma once

// Writing the nodes for arrays with axes, and the arithmetic of C order.

#include <functional>
#include <span>

#include "ir/core/build.h"

namespace spotweld::ir {

/// An axis is *short* if its extent is a literal up to this. A loop over it is unrolled.
inline constexpr std::int64_t kLongestShortAxis = 8;
bool is_short(const Expr& extent);

Expr tabulate(Exprs extents, const std::function<Expr(const Exprs&)>& element);
Expr unchecked_index(Expr vector, Exprs extents, Exprs indices);

/// How many elements an array has. It saturates.
Expr element_count(std::span<const Expr> extents);
/// The position of some indices.
Expr ravel(std::span<const Expr> extents, std::span<const Expr> indices);
/// The indices at a position. It reads its arguments several times.
Exprs unravel(std::span<const Expr> extents, const Expr& position);

/// The meaning of `product`, as a `Tabulate`.
Expr expanded(const MatMul& product);

}  // namespace spotweld::ir

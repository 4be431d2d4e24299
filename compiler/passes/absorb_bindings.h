#pragma once

#include <functional>
#include <optional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Gives a node with a binding's value worked into it, if it can. The binding's variable is one of its
/// operands.
using Absorb = std::function<std::optional<ir::Expr>(const ir::Expr& reader, const ir::Binding&)>;

/// Offers `absorb` each binding whose value is a candidate, and that has one reader, which runs exactly when
/// it does. Those that it absorbs are removed.
[[nodiscard]] ir::Expr absorb_bindings(const ir::Expr& program,
                                       const std::function<bool(const ir::Expr&)>& is_candidate,
                                       const Absorb& absorb);

}  // namespace spotweld::compiler

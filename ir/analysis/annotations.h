#pragma once

// Facts that one operation states about its result, for a later one to use. An annotation is made of plain
// nodes, which the first pass folds away, and is lost wherever the value passes through a variable. So it may
// make a program cheaper, but a program must be right without it.

#include <optional>
#include <span>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// `value`, with an annotation of that name. The checks in `operands` run whenever `value` is evaluated.
Expr annotate(const Expr& value, std::string_view name, Exprs operands = {});

/// The operands of the annotation of that name, if `expr` has one. They live as long as `expr`.
std::optional<std::span<const Expr>> annotation(const Expr& expr, std::string_view name);

/// The value under an annotation of any name, or else `expr` itself.
Expr without_annotation(const Expr& expr);

}  // namespace spotweld::ir

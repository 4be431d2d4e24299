#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Sorts only the elements that can be wanted, if one slice, lookup or reversed slice is all that reads a
/// sort by a number. So the head of a sort is a top-k, and its middle a selection.
///
///   slice(sort(xs), start, size)  =>  slice(sort(filter(xs, |x| low <= x <= high)), start - below, size)
///
/// The bounds come from a sorted sample, and the filter also counts what is below them. If they turn out to
/// miss the slice, or the slice is long, all of `xs` is sorted. Its result matches it again, so it runs once.
[[nodiscard]] ir::Expr narrow_sorts(const ir::Expr& program);

}  // namespace spotweld::compiler

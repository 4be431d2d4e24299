#pragma once

#include <optional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// The input of `loop` whose rows are likely to be as long as the vectors of type `merged` that it merges. It
/// is a guess: one side of a branch is enough.
///
///   for(rows, appender, |b, i, row| merge(b, map(row, f)))  =>  rows
std::optional<ir::Expr> input_with_like_rows(const ir::For& loop, const Type& merged);

/// The same guess for a loop that picks rows from a vector outside it, as code for {how many vectors an
/// iteration merges, how many elements they have}. The code has no loop, may fail, and reads what the body
/// does.
///
///   if(x >= 0, merge(b, map(lookup(rows, x), f)), b)  =>  if(x >= 0, {1, len(lookup(rows, x))}, {0, 0})
std::optional<ir::Expr> counts_of_picked_rows(const ir::For& loop, const Type& merged);

}  // namespace spotweld::compiler

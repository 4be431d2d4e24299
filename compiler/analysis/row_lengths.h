#pragma once

#include <optional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// The input of `loop` whose rows are likely to be as long as the vectors of type `merged` that it merges. It
/// is a guess: one side of a branch is enough.
///
///   for(rows, appender, |b, i, row| merge(b, map(row, f)))  =>  rows
std::optional<ir::Expr> input_with_like_rows(const ir::For& loop, const Type& merged);

}  // namespace spotweld::compiler

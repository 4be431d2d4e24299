#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Takes a vector's length from its input, so that the vector need not exist.
///
///   let ys = map(xs, f); len(ys)  =>  let ys = map(xs, f); len(xs)
///
/// The length of a map over a zip keeps the check that the inputs agree.
[[nodiscard]] ir::Expr infer_sizes(const ir::Expr& program);

}  // namespace spotweld::compiler

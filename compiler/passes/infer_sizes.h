#pragma once

#include "ir/expr.h"

namespace spotweld::compiler {

/// Takes a vector's length from its input, so that the vector need not exist.
///
///   let ys = map(xs, f); len(ys)  =>  let ys = map(xs, f); len(xs)
[[nodiscard]] ir::Expr infer_sizes(const ir::Expr& program);

}  // namespace spotweld::compiler

#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Counts a vector with a loop where nothing but `len` and loops read it, since a loop can fuse.
///
///   let ys = filter(xs, p); len(ys)  =>  let ys = filter(xs, p); result(for(ys, merger, |b, i, y| merge(b,
///   1L)))
///
/// `simplify` turns such a loop back into `len` if it has not fused.
[[nodiscard]] ir::Expr count_elements(const ir::Expr& program);

}  // namespace spotweld::compiler

#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Writes out an inner loop over a short axis, so that what it reads can stay in registers.
///
///   for(rangeiter(0, 2, 1), b, |b, i, x| merge(b, f(i)))  =>  merge(merge(b, f(0)), f(1))
ir::Expr unroll_loops(const ir::Expr& program);

}  // namespace spotweld::compiler

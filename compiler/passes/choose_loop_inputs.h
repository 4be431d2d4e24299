#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Makes a loop run over the vectors whose elements it reads, and over no others.
///
///   for(rangeiter(0L, len(v), 1L), b, |b, i, k| f(lookup(v, k)))  =>  for(v, b, |b, i, x| f(x))
///   for(zip(v, w), b, |b, i, e| f(e.$0))  =>  for(zip(v, rangeiter(0L, len(w), 1L)), b, |b, i, e| f(e.$0))
///
/// The range keeps the check that the lengths agree, and goes too if they are known to.
[[nodiscard]] ir::Expr choose_loop_inputs(const ir::Expr& program);

}  // namespace spotweld::compiler

#pragma once

#include "compiler/analysis/remarks.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Removes vectors that exist only to feed one other loop.
///
///   map(zip(map(xs, f), ys), g)  =>  map(zip(xs, ys), |e| g({f(e.$0), e.$1}))
///   sum(filter(xs, p))           =>  result(for(xs, merger, |b, i, x| if(p(x), merge(b, x), b)))
///
/// A producer with several consumers stays, because fusing it would repeat its work.
[[nodiscard]] ir::Expr fuse_loops(const ir::Expr& program, Remarks& remarks);

}  // namespace spotweld::compiler

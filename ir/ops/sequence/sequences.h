#pragma once

// The everyday operations on vectors. The plainest are in basic/loops.h.

#include "ir/ops/basic/loops.h"

namespace spotweld::ir::ops {

/// Keeps the elements for which `keep` gives true, and not false or null.
Expr filter(const Expr& vector, const UnaryFunction& keep);
/// The elements of `vector` at `indices`, which are integers of any type.
Expr gather(const Expr& vector, const Expr& indices);

/// Nulls are skipped, as `combiner_for` has it.
Expr reduce(const Expr& vector, const Combiner& combiner);
/// The inclusive scan.
Expr scan(const Expr& vector, const Combiner& combiner);

}  // namespace spotweld::ir::ops

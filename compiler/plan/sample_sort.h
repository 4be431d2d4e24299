#pragma once

// A stable parallel sort, as IR. Splitters drawn from the input divide it into buckets, each of which one
// task sorts. Ties with a splitter go by position, so equal elements spread over buckets like any others.
// Whatever the comparison says, each element lands in one bucket. The sort's vector must be an atom.

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// What the sort's comparison gives for two elements.
ir::Expr order_of(const ir::Sort& sort, const ir::Expr& left, const ir::Expr& right);

/// {element, position} pairs in order: a power of two of them, less one, for buckets of about 2 to the
/// `bits`. The vector must fill two such buckets. This is a small job, for one task.
ir::Expr draw_splitters(const ir::Sort& sort, const ir::Expr& bits);

ir::Expr sort_in_buckets(const ir::Sort& sort, const ir::Expr& splitters);

}  // namespace spotweld::compiler

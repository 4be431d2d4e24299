#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// A stable sort for very many threads, as IR: rounds of merges, in which each place finds its own element by
/// a binary search. With a comparison that is no order those may lose an element, and then it gives the
/// vector as it was. That must be an atom.
ir::Expr sort_by_merging(const ir::Sort& sort);

}  // namespace spotweld::compiler

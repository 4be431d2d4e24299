#pragma once

#include <functional>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Works out a bit for each index below `count`, in order and on one thread, as a vec[u64]. `decide` takes
/// an index, and a function that gives the bit of any lower index.
Expr bit_recurrence(const Expr& count, const std::function<Expr(const Expr&, const UnaryFunction&)>& decide);

/// One of those bits, as a bool.
Expr bit_at(const Expr& words, const Expr& index);

}  // namespace spotweld::ir::ops

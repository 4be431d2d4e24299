#pragma once

#include "ir/build.h"

namespace spotweld::ir::ops {

/// The value under `key`. It is an error if there is none.
Expr value_of(const Expr& dictionary, const Expr& key);

/// From a vector of {key, value}, one such pair for each distinct key, as first seen, its values combined.
Expr reduce_by_key(const Expr& pairs, BinaryOp op);

}  // namespace spotweld::ir::ops

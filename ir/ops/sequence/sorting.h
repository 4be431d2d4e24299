#pragma once

// Sorting by a key of any type that ordering.h orders. NaNs and then nulls come last in both directions.

#include "ir/core/build.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {

/// Stable. A key that loops or can fail is worked out once for each element.
Expr sort_by(const Expr& vector, const UnaryFunction& key, Direction direction = Direction::ascending);

/// The first `count` elements of that sort, or all if there are fewer. Usually about `sqrt(n * count)` are
/// sorted. `count` is an integer of any type, and a negative one is an error.
Expr top_k(const Expr& vector, const Expr& count, const UnaryFunction& key, Direction direction);

/// A test of a key and its position that the first `count` elements of a stable sort pass, and few others.
/// `0 < count <= size`. `key_at` takes a position, and `order` compares two keys as `compare` does. The test
/// shares nodes, as a lazy graph may.
BinaryFunction top_k_filter(const Expr& size, const Expr& count, const UnaryFunction& key_at,
                            const BinaryFunction& order);

}  // namespace spotweld::ir::ops

#pragma once

// The scalar operators as loops, for those who apply one operator many times.

#include <cstddef>
#include <cstdint>

#include "ir/core/operators.h"

namespace spotweld::ir {

/// Sets `count` results. Each value is its `Scalar::bits`. An operand's step is 1, or 0 if one value serves
/// for all. An operator of one operand ignores `y`.
using OperatorLoop = void (*)(std::uint64_t* results, const std::uint64_t* x, std::size_t x_step,
                              const std::uint64_t* y, std::size_t y_step, std::size_t count);

/// The operator must not be transcendental. An integer that is divided by zero gives 0.
OperatorLoop loop_of(UnaryOp op, ScalarKind kind);
OperatorLoop loop_of(BinaryOp op, ScalarKind kind);
OperatorLoop conversion_loop(ScalarKind from, ScalarKind to);

}  // namespace spotweld::ir

#pragma once

// A builder's combiner, applied to values.

#include "ir/data/value.h"

namespace spotweld::ir {

/// The accumulator from which `builder` starts.
Value identity(const BuilderType& builder);
/// Two of its accumulators combined.
Value combine(const BuilderType& builder, const Value& left, const Value& right);

}  // namespace spotweld::ir

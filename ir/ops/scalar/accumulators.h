// Totals that need more room than the values that they combine: sums of decimals and durations, products of
// floats, and means.
#pragma once

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// A `checked_sum` is a sum in which a total of integers is an error unless it fits their type.
enum class Aggregate : std::uint8_t { sum, product, min, max, mean, checked_sum };

/// How values are totalled. Each function takes atoms, and only `finish` may fail.
struct Accumulator {
  Expr identity;
  UnaryFunction enter;
  BinaryFunction combine;
  UnaryFunction finish;
};

/// Adds integers, or those that store logical values, in 128 bits, which no number of them can overflow.
Accumulator narrow_sum();

/// Whether values of a flat `type` cannot be combined in that type itself.
bool needs_accumulator(Aggregate aggregate, const Type& type);

/// For a flat `type`, field by field. It skips nulls, and gives null if there was nothing else. Throws a type
/// error if such values have no such total.
Accumulator accumulator_for(Aggregate aggregate, const Type& type);

/// Where a least or a greatest value of a logical type starts: at the type's other end.
Expr logical_identity(BinaryOp op, const Type& type);

}  // namespace spotweld::ir::ops

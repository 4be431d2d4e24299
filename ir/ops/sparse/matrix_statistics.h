#pragma once

// Statistics of the cells of a matrix (see matrix.h). Cells that are not stored count as zeros.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// In the order of the registry's choices.
enum class Statistic : std::uint8_t { sum, mean, var, std, min, max, count_nonzero };

/// Sums of bools and signed integers are i64, and those of unsigned ones u64. Floats add in f64, and keep
/// their type. A variance divides by the number of cells less `ddof`.
Expr row_statistics(const Expr& matrix, Statistic statistic, double ddof = 0);
Expr column_statistics(const Expr& matrix, Statistic statistic, double ddof = 0);

}  // namespace spotweld::ir::ops

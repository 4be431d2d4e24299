// Dates, times of day, timestamps, durations and intervals. Nothing wraps, and no operand here is nullable.
#pragma once

#include <optional>

#include "ir/ops/numbers/attempt.h"

namespace spotweld::ir::ops {

/// An i64 atom that counts one unit, as a count of another. A coarser unit rounds down.
Expr change_unit(Attempt& attempt, const Expr& ticks, TimeUnit from, TimeUnit to);

/// The type with the finer unit, if both are instants, times of day, or spans. An instant with a zone has
/// none in common with one without.
std::optional<Type> common_time_type(const Type& left, const Type& right);

/// An atom that is temporal, or an integer count of units, as a temporal `type`. A coarser unit rounds down.
/// Gives nothing if such types do not convert.
std::optional<Expr> convert_time(Attempt& attempt, const Expr& x, const Type& type);

/// The operands must have a common type.
Expr compare_times(BinaryOp op, const Expr& left, const Expr& right);

/// Gives nothing if `op` does not take such operands. One of them may be a number.
std::optional<Expr> time_arithmetic(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow);
std::optional<Expr> time_unary(UnaryOp op, const Expr& operand);

/// Of a duration by a duration or by an integer: the quotient rounded down, or else what is left.
std::optional<Expr> floor_divide_duration(const Expr& left, const Expr& right, bool gives_remainder);

}  // namespace spotweld::ir::ops

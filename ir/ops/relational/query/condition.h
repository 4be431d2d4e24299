#pragma once

// The condition of a filter or a join, with as much of its structure as a planner needs.

#include <cstdint>
#include <vector>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

struct Condition {
  enum class Kind : std::uint8_t { test, equal, not_distinct, all, any };

  /// Any bool or bool?. `selectivity` is a guess at the share of rows for which it is true.
  static Condition test(const Expr& truth, double selectivity = 1.0 / 3);
  /// SQL's `=`, but NaN equals NaN. Between the two sides of a join, it is a key.
  static Condition equal(const Expr& left, const Expr& right);
  /// The same, but null equals null.
  static Condition not_distinct(const Expr& left, const Expr& right);
  /// AND, which with no parts is true.
  static Condition all(std::vector<Condition> parts);
  /// OR, which with no parts is false.
  static Condition any(std::vector<Condition> parts);

  Kind kind = Kind::all;
  Exprs operands;
  std::vector<Condition> parts;
  double selectivity = 1;
};

}  // namespace spotweld::ir::ops

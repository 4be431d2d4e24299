#pragma once

// A condition as the parts that must all be true.

#include <vector>

#include "ir/ops/relational/query/condition.h"
#include "ir/ops/relational/query/symbols.h"

namespace spotweld::ir::ops {

struct Conjunct {
  /// The same, with values in place of some symbols.
  [[nodiscard]] Conjunct with(const std::vector<Binding>& values) const;

  Condition::Kind kind;  ///< Neither `all` nor `any`.
  Exprs operands;        ///< Of an equality.
  Expr truth;            ///< A bool or a bool?.
  Symbols reads;
  double selectivity = 1;
  /// Whether some row could make it fail, so that it must not be tested on rows that others would remove.
  bool can_raise = false;
};

using Conjuncts = std::vector<Conjunct>;

/// What every side of an OR demands becomes a part of its own.
Conjuncts conjuncts_of(const Condition& condition);

}  // namespace spotweld::ir::ops

#pragma once

#include "ir/ops/relational/query/relation.h"

namespace spotweld::ir::ops {

/// Matches elements whose keys are equal, through a hash table of `right`. It is a lazy graph of:
///
///   inner  vec[{L, R}]    each pair of elements that match
///   left   vec[{L, R?}]   those, and each left element that has no match, with a null
///   full   vec[{L?, R?}]  those, and then each right element that has none
///   semi   vec[L]         the left elements that have a match
///   anti   vec[L]         those that have none
///
/// The result is in the order of `left`, and then of `right`. The keys need only have a common type. As in
/// SQL, a key that is null, or is a struct with such a field, matches nothing; NaN matches NaN. If there is a
/// `residual`, two elements match only if it is true of their pair.
Expr hash_join(JoinType type, const Expr& left, const Expr& right, const UnaryFunction& left_key,
               const UnaryFunction& right_key, const UnaryFunction& residual = nullptr);

}  // namespace spotweld::ir::ops

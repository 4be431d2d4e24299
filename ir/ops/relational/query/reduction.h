#pragma once

// How a measure is worked out: from running totals if it can be, and otherwise from the vector of a group's
// values.

#include "ir/ops/relational/query/measure.h"
#include "ir/ops/relational/query/totals.h"

namespace spotweld::ir::ops {

/// Throws if the measure does not take its arguments. It `may_be_empty` if a group can have no row.
Type type_of(const Measure& measure, bool may_be_empty);
/// All the expressions that it reads.
Exprs operands_of(const Measure& measure);
/// The same measure of other `operands`, which are in that order.
Measure with_operands(Measure measure, const Exprs& operands);

/// Whether running totals give it, once its rows are distinct if they must be.
bool has_totals(const Measure& measure);
/// Whether it is distinct, and that matters.
bool needs_distinct_rows(const Measure& measure);
/// Adds the totals of such a measure, and gives the function from all of them to its value.
UnaryFunction add_totals(Totals& totals, const Measure& measure, bool may_be_empty);

/// What a row adds to its group's vector: a struct of the arguments and the sort keys, or null if the row
/// does not count. A parameter, such as a separator, is not among them.
Expr element_of(const Measure& measure);
/// The same measure, but not distinct, of the fields of an `element`.
Measure over_element(const Measure& measure, const Expr& element);
/// Any measure, from a vector of its elements.
Expr reduce_elements(const Measure& measure, const Expr& elements, bool may_be_empty);

}  // namespace spotweld::ir::ops

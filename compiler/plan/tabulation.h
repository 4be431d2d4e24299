#pragma once

// A costly function of a string that a loop looks up, as it does for a dictionary column, is worked out once
// for each entry of the table.
//
//   let s = lookup(table, i); f(s)
//     =>  let s = lookup(table, i); if(i is within values, lookup(values, i), f(s))
//
// `values` is `map(table, f)`, or is empty where that would not pay or has failed.

#include <functional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Plans `values`, which is a map of the atom `table`, and gives an atom for it or for an empty vector.
using PlanTable = std::function<ir::Expr(const ir::Expr& table, const ir::Expr& values)>;

ir::For with_lookups_tabulated(const ir::For& loop, const PlanTable& tabulate);

}  // namespace spotweld::compiler

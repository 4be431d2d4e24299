#pragma once

// A loop that copies many columns is split into a loop for each. Those are alike for columns of one type, and
// so share their machine code, and each looks into one column, which may then stay in the cache.
//
//   map(rows, |i| {lookup(a, i), lookup(t, i).$3})
//     =>  zip(map(rows, |i| lookup(a, i)), map(rows, |i| lookup(field 3 of t, i)))
//
// A filter of wide rows first finds the positions that it keeps.

#include <functional>
#include <optional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Gives an atom for the view of one field of a vector of structs.
using FieldView = std::function<ir::Expr(const ir::Expr& vector, std::size_t field)>;

/// Whether `loop` fills a new appender with rows that are worth splitting.
bool suits_column_loops(const ir::For& loop);

/// Of such a loop, whose inputs are atoms or ranges of atoms: the vector of each field of its rows.
/// `name` plans a value, and gives an atom for it.
ir::Exprs column_loops(const ir::For& loop, const FieldView& view,
                       const std::function<ir::Expr(const ir::Expr&)>& name);

}  // namespace spotweld::compiler

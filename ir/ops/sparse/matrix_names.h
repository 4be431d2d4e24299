#pragma once

// Selecting the rows and columns of a matrix (see matrix.h) by their names, which are strings or integers.

#include <string>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The i64 position among `names` of each of `wanted`. One that is there twice is an error of `operation`
/// about a `noun`. So is one that is absent, unless that is allowed, and it then gives -1.
Expr positions_of_names(const std::string& operation, const std::string& noun, const Expr& names,
                        const Expr& wanted, bool allows_absent = false);

/// A column for each of `wanted`, which are distinct. An absent one, if that is allowed, is empty.
Expr take_columns_by_name(const Expr& matrix, const Expr& names, const Expr& wanted, bool allows_absent);

}  // namespace spotweld::ir::ops

#pragma once

// How DuckDB stores a value of a fixed width. Such values cross the Arrow interface in a *carrier*: a type
// that has DuckDB's layout, and that Arrow neither checks nor changes.

#include <string>

#include "ir/core/expr.h"

namespace spotweld::duckdb {

/// The Arrow format of the carrier of a scalar or a logical `type`.
std::string carrier_format(const Type& type);

/// The value of `type` that is in `carrier`, an atom. An infinite date or timestamp is an error at `place`.
ir::Expr from_carrier(const std::string& place, const ir::Expr& carrier, const Type& type);

/// The inverse, for a logical atom. A decimal must have more than 18 digits. A value that SQL's type lacks is
/// an error.
ir::Expr to_carrier(const std::string& place, const ir::Expr& value);

}  // namespace spotweld::duckdb

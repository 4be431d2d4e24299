#pragma once

#include "bindings/duckdb/compiled.h"

namespace spotweld::duckdb {

/// Each gives whether DuckDB took the function.
bool register_scalar(duckdb_connection connection, const std::shared_ptr<SqlFunction>& function);
bool register_aggregate(duckdb_connection connection, const std::shared_ptr<SqlFunction>& function);

/// The type of a parameter that has this letter in a `Definition`.
inline LogicalType parameter_type(char letter) {
  return LogicalType(duckdb_create_logical_type(letter == 't'   ? DUCKDB_TYPE_VARCHAR
                                                : letter == 'n' ? DUCKDB_TYPE_BIGINT
                                                                : DUCKDB_TYPE_ANY));
}

// A function as the "extra info" that DuckDB keeps.
inline void* new_extra_info(const std::shared_ptr<SqlFunction>& function) {
  return new std::shared_ptr(function);
}
inline void delete_extra_info(void* info) { delete static_cast<std::shared_ptr<SqlFunction>*>(info); }
inline SqlFunction& function_in(void* info) { return **static_cast<std::shared_ptr<SqlFunction>*>(info); }

}  // namespace spotweld::duckdb

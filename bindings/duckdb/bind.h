#pragma once

// What a scalar function does before its first row, where DuckDB has a `BindApi`.

#include "bindings/duckdb/compiled.h"

namespace spotweld::duckdb {

/// The setting that says how much of a call is checked as DuckDB binds it.
void register_bind_setting(duckdb_connection connection);
/// Has DuckDB check each call of the function as it binds it.
void set_bind_callbacks(duckdb_scalar_function function);

/// The running thread's own, if the call's constants are the same for all rows. Otherwise null.
SqlFunction::Memo* memo_in(duckdb_function_info info);

}  // namespace spotweld::duckdb

#pragma once

// The part of DuckDB's stable interface that came with version 1.5.6, and that the oldest version's headers
// lack: settings, and callbacks for when a scalar function is bound, and for when a thread begins to run it.

#include "bindings/duckdb/api.h"

namespace spotweld::duckdb {

/// Each function has DuckDB's own name, less `duckdb_` or `duckdb_scalar_function_`.
struct BindApi {
  using Expression = void*;
  using ClientContext = void*;
  using ErrorData = void*;
  using ConfigOption = void*;

  ConfigOption (*create_config_option)();
  void (*destroy_config_option)(ConfigOption*);
  void (*config_option_set_name)(ConfigOption, const char*);
  void (*config_option_set_default_value)(ConfigOption, duckdb_value);
  void (*config_option_set_description)(ConfigOption, const char*);
  duckdb_state (*register_config_option)(duckdb_connection, ConfigOption);
  duckdb_value (*client_context_get_config_option)(ClientContext, const char*, void* scope);
  void (*destroy_error_data)(ErrorData*);
  void (*destroy_expression)(Expression*);
  duckdb_logical_type (*expression_return_type)(Expression);
  bool (*expression_is_foldable)(Expression);
  ErrorData (*expression_fold)(ClientContext, Expression, duckdb_value*);
  void (*destroy_client_context)(ClientContext*);
  void (*set_bind)(duckdb_scalar_function, void (*)(duckdb_bind_info));
  void (*bind_set_error)(duckdb_bind_info, const char*);
  void (*get_client_context)(duckdb_bind_info, ClientContext*);
  void (*set_bind_data)(duckdb_bind_info, void*, duckdb_delete_callback_t);
  void* (*bind_get_extra_info)(duckdb_bind_info);
  idx_t (*bind_get_argument_count)(duckdb_bind_info);
  Expression (*bind_get_argument)(duckdb_bind_info, idx_t);
  void (*set_bind_data_copy)(duckdb_bind_info, void* (*)(void*));
  void* (*get_state)(duckdb_function_info);
  void (*set_init)(duckdb_scalar_function, void (*)(duckdb_init_info));
  void (*init_set_state)(duckdb_init_info, void*, duckdb_delete_callback_t);
  void* (*init_get_bind_data)(duckdb_init_info);
};

/// Asks the DuckDB that is loading the extension for those functions, if its version has them.
void load_bind_api(duckdb_extension_info info, const duckdb_extension_access& access);
/// Null if it has not.
const BindApi* bind_api();

}  // namespace spotweld::duckdb

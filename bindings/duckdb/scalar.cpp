#include <algorithm>
#include <cstring>
#include <string_view>

#include "bindings/duckdb/bind.h"
#include "bindings/duckdb/registration.h"
#include "runtime/io/arrow/owned.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::duckdb {
namespace {

// A vector with no nulls is given no validity, since DuckDB's own loops are faster without.
void run_in_place(const SqlFunction::Run& run, duckdb_vector output) {
  const std::int64_t rows = run.columns->length;
  std::vector<std::uint8_t>& validity = run.scratch->validity;
  validity.resize(arrow::bitmap_bytes(rows));
  const OutputBuffer buffer{duckdb_vector_get_data(output), rows, validity.data()};
  run.scratch->worker.run_into({*run.columns}, {&buffer, 1});
  if (rows % 8 != 0) validity.back() |= 0xFF << (rows % 8);
  if (std::ranges::count(validity, 0xFF) == std::ssize(validity)) return;
  duckdb_vector_ensure_validity_writable(output);
  std::memcpy(duckdb_vector_get_validity(output), validity.data(), validity.size());
}

void run_rows(const Type& type, const SqlFunction::Run& run, duckdb_vector output) {
  if (run.compiled == nullptr) {
    for (idx_t row = run.first; row < run.end; ++row) write_null(type, output, row);
  } else if (ir::stored_type(type).is_scalar() && run.first == 0) {
    run_in_place(run, output);
  } else {
    arrow::Owned<ArrowArray> result;
    run.scratch->worker.run({*run.columns}, &result);
    write_rows(type, result, 0, result.length, output, run.first);
  }
}

void execute(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  guarded([&](const char* message) { duckdb_scalar_function_set_error(info, message); },
          [&] {
            SqlFunction& function = function_in(duckdb_scalar_function_get_extra_info(info));
            function.for_each_run(input, memo_in(info), [&](const SqlFunction::Run& run) {
              run_rows(function.definition().result, run, output);
            });
          });
}

// Version 1 takes it that a C function cannot fail, and so runs it on rows that a WHERE or a CASE leaves out:
// from 1.3 inside the scan, and from 1.4 on a column's whole dictionary. It spares only a volatile one.
bool runs_on_unwanted_rows() {
  const std::string_view version = duckdb_library_version();
  return version.starts_with("v1.") && !version.starts_with("v1.2.");
}

}  // namespace

bool register_scalar(duckdb_connection connection, const std::shared_ptr<SqlFunction>& function) {
  const Definition& definition = function->definition();
  duckdb_scalar_function made = duckdb_create_scalar_function();
  duckdb_scalar_function_set_name(made, definition.name.c_str());
  for (const char letter : definition.parameters) {
    duckdb_scalar_function_add_parameter(made, parameter_type(letter).get());
    if (letter == '*') duckdb_scalar_function_set_varargs(made, parameter_type(letter).get());
  }
  duckdb_scalar_function_set_return_type(made, sql_type_of(definition.result).get());
  duckdb_scalar_function_set_special_handling(made);
  if (runs_on_unwanted_rows()) duckdb_scalar_function_set_volatile(made);
  duckdb_scalar_function_set_function(made, execute);
  set_bind_callbacks(made);
  duckdb_scalar_function_set_extra_info(made, new_extra_info(function), delete_extra_info);
  const duckdb_state state = duckdb_register_scalar_function(connection, made);
  duckdb_destroy_scalar_function(&made);
  return state == DuckDBSuccess;
}

}  // namespace spotweld::duckdb

#include "bindings/duckdb/bind.h"
#include "bindings/duckdb/bind_api.h"
#include "bindings/duckdb/registration.h"

namespace spotweld::duckdb {
namespace {

void register_all(duckdb_connection connection) {
  register_bind_setting(connection);
  // DuckDB's own threads run the batches.
  const Context context({.threads = 1});
  for (const auto& family : {user_functions(), operation_functions()}) {
    for (const Definition& definition : family) {
      const auto add = definition.kind == Definition::Kind::scalar ? register_scalar : register_aggregate;
      if (!add(connection, std::make_shared<SqlFunction>(context, definition)))
        throw Error(ErrorCode::unsupported, definition.name, "DuckDB did not take this function");
    }
  }
}

}  // namespace
}  // namespace spotweld::duckdb

DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info,
                            duckdb_extension_access* access) {
  bool is_loaded = false;
  spotweld::duckdb::guarded([&](const char* message) { access->set_error(info, message); },
                            [&] {
                              spotweld::duckdb::load_bind_api(info, *access);
                              spotweld::duckdb::register_all(connection);
                              is_loaded = true;
                            });
  return is_loaded;
}

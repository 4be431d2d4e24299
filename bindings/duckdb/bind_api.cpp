#include "bindings/duckdb/bind_api.h"

#include <array>
#include <atomic>
#include <charconv>
#include <cstring>
#include <string_view>

namespace spotweld::duckdb {
namespace {

std::atomic<const BindApi*>& loaded_bind_api() {
  static std::atomic<const BindApi*> api = nullptr;
  return api;
}

// A build between releases, such as v1.5.6-dev12, promises nothing.
bool is_release_since(std::string_view version, const std::array<int, 3>& oldest) {
  std::array<int, 3> numbers{};
  for (int& number : numbers) {
    if (version.empty()) return false;
    const char* end = std::from_chars(version.data() + 1, version.data() + version.size(), number).ptr;
    version.remove_prefix(end - version.data());
  }
  return version.empty() && numbers >= oldest;
}

// The interface is a table of functions that only grows. These are the positions in `duckdb_ext_api_v1`.
BindApi read_bind_api(const void* table) {
  BindApi api{};
  const auto read = [&](auto& function, std::size_t position) {
    std::memcpy(static_cast<void*>(&function), static_cast<const char*>(table) + position * sizeof(function),
                sizeof(function));
  };
  read(api.create_config_option, 423);
  read(api.destroy_config_option, 424);
  read(api.config_option_set_name, 425);
  read(api.config_option_set_default_value, 427);
  read(api.config_option_set_description, 429);
  read(api.register_config_option, 430);
  read(api.client_context_get_config_option, 431);
  read(api.destroy_error_data, 469);
  read(api.destroy_expression, 473);
  read(api.expression_return_type, 474);
  read(api.expression_is_foldable, 475);
  read(api.expression_fold, 476);
  read(api.destroy_client_context, 501);
  read(api.set_bind, 511);
  read(api.bind_set_error, 512);
  read(api.get_client_context, 513);
  read(api.set_bind_data, 514);
  read(api.bind_get_extra_info, 516);
  read(api.bind_get_argument_count, 517);
  read(api.bind_get_argument, 518);
  read(api.set_bind_data_copy, 519);
  read(api.get_state, 520);
  read(api.set_init, 521);
  read(api.init_set_state, 523);
  read(api.init_get_bind_data, 525);
  return api;
}

}  // namespace

void load_bind_api(duckdb_extension_info info, const duckdb_extension_access& access) {
  // To ask for a version that DuckDB lacks would fail the load.
  if (!is_release_since(duckdb_library_version(), {1, 5, 6})) return;
  const void* table = access.get_api(info, "v1.5.6");
  if (table == nullptr) return;
  static const BindApi kApi = read_bind_api(table);
  loaded_bind_api() = &kApi;
}

const BindApi* bind_api() { return loaded_bind_api(); }

}  // namespace spotweld::duckdb

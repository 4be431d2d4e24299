#pragma once

// DuckDB's stable C interface for extensions, whose functions it hands over as the extension loads.

#include <memory>
#include <string>
#include <type_traits>

#include <duckdb_extension.h>

DUCKDB_EXTENSION_EXTERN

namespace spotweld::duckdb {

struct DestroyType {
  void operator()(duckdb_logical_type type) const { duckdb_destroy_logical_type(&type); }
};
using LogicalType = std::unique_ptr<std::remove_pointer_t<duckdb_logical_type>, DestroyType>;

struct DestroyValue {
  void operator()(duckdb_value value) const { duckdb_destroy_value(&value); }
};
using SqlValue = std::unique_ptr<std::remove_pointer_t<duckdb_value>, DestroyValue>;

/// Copies and frees text that DuckDB has handed over.
inline std::string owned_text(char* text) {
  return std::unique_ptr<char, void (*)(void*)>(text, duckdb_free).get();
}

/// Gives `report` the message of whatever `work` throws.
template <class Report, class Work>
void guarded(const Report& report, const Work& work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    report(error.what());
  }
}

}  // namespace spotweld::duckdb

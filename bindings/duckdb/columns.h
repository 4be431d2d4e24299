#pragma once

// DuckDB's vectors as Arrow arrays, and back.

#include "bindings/duckdb/sql_type.h"

namespace spotweld::duckdb {

/// Shows vectors of one type as an array. Numbers, validity and the bytes of long strings are read in place.
class ColumnView {
 public:
  /// The array lasts until the next call.
  ArrowArray* show(const SqlType& type, duckdb_vector vector, std::int64_t length);
  /// The same for the arguments at `positions`, as a record batch.
  ArrowArray* show(const std::vector<SqlType>& types, const std::vector<idx_t>& positions,
                   duckdb_data_chunk chunk);

 private:
  void show_strings(const duckdb_string_t* strings, std::int64_t length);
  void show_lists(const duckdb_list_entry* entries, std::int64_t length);
  ArrowArray* finish(std::int64_t length);

  ArrowArray array_{};
  std::vector<const void*> buffers_;
  std::vector<std::int64_t> words_;  ///< Bits, string views, or the starts of lists.
  std::vector<std::int64_t> sizes_;  ///< Of lists, or of the buffers of long strings.
  std::vector<ColumnView> children_;
  std::vector<ArrowArray*> pointers_;
};

/// Copies `count` elements of a result of `type`, from `first` on, to `vector` from row `offset` on.
void write_rows(const Type& type, const ArrowArray& result, std::int64_t first, std::int64_t count,
                duckdb_vector vector, idx_t offset);
void write_null(const Type& type, duckdb_vector vector, idx_t row);

}  // namespace spotweld::duckdb

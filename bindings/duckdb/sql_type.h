#pragma once

#include <string>
#include <vector>

#include "bindings/cpp/arrow/field.h"
#include "bindings/duckdb/api.h"

namespace spotweld::duckdb {

/// The type of an argument.
struct SqlType {
  /// Throws in the name of `place` if it is unsupported.
  SqlType(duckdb_logical_type type, const std::string& name, const std::string& place);

  bool operator==(const SqlType& other) const {
    return id == other.id && scale == other.scale && field.name == other.field.name &&
           field.format == other.field.format && children == other.children;
  }

  duckdb_type id;
  int scale = 0;       ///< Of a decimal.
  arrow::Field field;  ///< As which its vectors are shown to a program.
  std::vector<SqlType> children;
};

/// The SQL type of a result, whose nulls make no difference.
LogicalType sql_type_of(const Type& type);

}  // namespace spotweld::duckdb

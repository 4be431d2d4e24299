#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bindings/duckdb/api.h"
#include "runtime/io/arrow/field.h"

namespace spotweld::duckdb {

/// The type of an argument.
struct SqlType {
  /// An unsupported type is an error in the name of `place`, but only once it is read.
  SqlType(duckdb_logical_type type, const std::string& name, const std::string& place);

  bool operator==(const SqlType& other) const {
    return id == other.id && meaning == other.meaning && field.name == other.field.name &&
           field.format == other.field.format && categories == other.categories && children == other.children;
  }

  /// A quick test of equality, which gives false for every ENUM and nested type.
  [[nodiscard]] bool is_surely(duckdb_logical_type type) const;
  /// The type of a parameter that declares none. It allows nulls inside lists and structs.
  [[nodiscard]] Type natural_type() const;

  duckdb_type id;
  /// The type that holds the same values: for an ENUM, strings. NULL's type and nested types have none.
  std::optional<Type> meaning;
  std::vector<std::string> categories;  ///< Of an ENUM, in their order.
  /// A field with the layout of its vectors. It says nothing of what the stored numbers mean.
  arrow::Field field;
  std::vector<SqlType> children;
};

/// As SQL spells the type, without its parameters.
std::string sql_name(duckdb_type id);

/// The SQL type of a result, whose nulls make no difference.
LogicalType sql_type_of(const Type& type);

}  // namespace spotweld::duckdb

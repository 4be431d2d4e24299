#pragma once

// Grouping, joining, sorting and windows, by the names of columns. A table is a lazy array of structs with
// named fields. docs/tables.md has the functions and their rules, which are SQL's.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <spotweld/lazy.h>

namespace spotweld {

/// A column of `aggregate`'s result, such as `{"total", "sum", {table.field("price")}}`.
struct NamedMeasure {
  std::string name;
  std::string function;
  std::vector<AnyLazy>
      arguments;  ///< Arrays with an element for each row, and then any fraction or separator.
};

/// A table of each distinct key, as first seen, and its measures.
SPOTWELD_API AnyLazy aggregate(const AnyLazy& table, const std::vector<std::string>& keys,
                               const std::vector<NamedMeasure>& measures);

struct JoinOptions {
  std::string how = "inner";          ///< Or left, right, full, semi or anti.
  std::vector<std::string> right_on;  ///< The right table's keys, if their names differ.
};

/// The columns of both tables, with the rows in any order. With no keys, each row matches each.
SPOTWELD_API AnyLazy join_tables(const AnyLazy& left, const AnyLazy& right,
                                 const std::vector<std::string>& on, const JoinOptions& options = {});

struct SortColumn {
  std::string name;
  bool descending = false;
  bool nulls_first = false;
};

/// Stable. With a `limit`, only the rows that may be among the first so many are sorted.
SPOTWELD_API AnyLazy sort_table(const AnyLazy& table, const std::vector<SortColumn>& keys,
                                std::optional<std::int64_t> limit = std::nullopt);

struct WindowOptions {
  std::vector<std::string> partition_by;
  std::vector<SortColumn> order_by;
  /// How many rows before and after the current one a function sees, with -1 for all. By default it sees
  /// those up to the last that ties with the current one.
  std::optional<std::pair<std::int64_t, std::int64_t>> rows;
};

/// A window function, such as "rank", or an aggregate, for each row of the table in its own order.
SPOTWELD_API AnyLazy window(const AnyLazy& table, const WindowOptions& over, std::string_view function,
                            const std::vector<AnyLazy>& arguments = {});

}  // namespace spotweld

#pragma once

// SQL's aggregate functions.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/ops/relational/query/sort_key.h"

namespace spotweld::ir::ops {

/// Each skips the rows in which an argument is null. All but `count` and `sum0` give null if none is left.
enum class AggregateFunction : std::uint8_t {
  count,    ///< An i64. With no argument, it counts rows.
  sum,      ///< An i64 or a u64 of integers, an f64 of floats, and 38 digits of decimals.
  sum0,     ///< The same, but 0 of nothing.
  mean,     ///< An f64 of numbers, and a time of times.
  product,  ///< An i64 or a u64 of integers, and an f64 of floats.
  min,      ///< Of any type that has an order. NaN is greater than every number.
  max,
  first,  ///< By `Measure::order`, and then in the rows' order. It serves for `any_value`.
  last,
  bool_and,
  bool_or,
  var_samp,  ///< An f64, as are the next four. Null of one value.
  var_pop,
  std_samp,
  std_pop,
  corr,       ///< Pearson's, of two arguments. NaN if one does not vary.
  median,     ///< An f64 of numbers, halfway between the middle two. Of other types, the lower of those.
  quantile,   ///< The same, at the share that the second argument gives. That reads no column.
  mode,       ///< The most frequent value, and of several the least.
  string_agg  ///< The strings, with the second argument between them. That reads no column.
};

std::string_view function_name(AggregateFunction function);

/// What becomes of a sum or a product of integers that does not fit its type.
enum class IntegerOverflow : std::uint8_t { fail, wrap, saturate };

struct Measure {
  AggregateFunction function = AggregateFunction::count;
  Exprs arguments;
  std::optional<Expr> filter;  ///< SQL's FILTER: only the rows for which it is true count.
  bool is_distinct = false;
  std::vector<SortKey> order;  ///< It matters to `first`, `last` and `string_agg`.
  /// The result's type, if not the function's own. Whether it is nullable is ignored. A mean that is asked
  /// for as a decimal or an integer is worked out exactly, and then rounded or truncated respectively.
  std::optional<Type> type;
  IntegerOverflow on_overflow = IntegerOverflow::fail;
};

}  // namespace spotweld::ir::ops

// Relational operations on whole tables, for the registry.

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/query/relation.h"
#include "ir/ops/relational/query/scan.h"
#include "ir/ops/scalar/coercion.h"

namespace spotweld::ir::ops {
namespace {
namespace tables {

constexpr std::string_view kMeasures =
    "count|sum|sum0|mean|product|min|max|first|last|bool_and|bool_or|var_samp|var_pop|std_samp|std_pop|corr|"
    "median|quantile|mode|string_agg|count_distinct|size";
constexpr std::int64_t kCountDistinct = static_cast<std::int64_t>(AggregateFunction::string_agg) + 1;
constexpr std::int64_t kSize = kCountDistinct + 1;
constexpr std::string_view kWindowFunctions =
    "row_number|rank|dense_rank|percent_rank|cume_dist|ntile|lag|lead|first_value|last_value|nth_value";
constexpr std::string_view kOrders = "ascending|descending|ascending_nulls_first|descending_nulls_first";

// The value itself, where it is a field of a struct that is written in place.
Expr forwarded(const Expr& value) {
  if (const auto* block = value.as<Let>(); block != nullptr && !traits(value).has_check) {
    Substitution unnamed;
    for (const auto& [name, named] : block->bindings) unnamed.add(name, unnamed(named));
    return forwarded(unnamed(block->body));
  }
  const auto* part = value.as<GetField>();
  if (part == nullptr) return value;
  Expr structure = forwarded(part->structure);
  while (const auto* label = structure.as<As>()) structure = Expr(label->operand);
  const auto* written = structure.as<MakeStruct>();
  if (written == nullptr || written->values[part->index].type() != value.type()) return value;
  return forwarded(written->values[part->index]);
}

// The fields of a struct, or else the value alone.
Exprs parts_of(const Expr& value) {
  if (!value.type().is_structure()) return {forwarded(value)};
  Exprs parts;
  while (parts.size() < value.type().fields().size()) parts.push_back(forwarded(value[parts.size()]));
  return parts;
}

std::vector<std::int64_t> choices_of(const Call& call, std::string_view name) {
  std::vector<std::int64_t> chosen;
  for (const auto& [parameter, position] : call.options) {
    if (parameter->name == name) chosen.push_back(position.as<std::int64_t>());
  }
  return chosen;
}

/// The vectors among some values, as the columns of one relation.
class Columns {
 public:
  Columns(std::string_view operation, const std::vector<Exprs>& lists) : rows_(scan_all(operation, lists)) {}

  [[nodiscard]] const Relation& rows() const { return rows_; }
  /// Each vector as its element in a row. Any other value is the same in all rows.
  [[nodiscard]] Exprs operator()(Exprs values) const {
    for (Expr& value : values) {
      const auto found = std::ranges::find_if(vectors_, [&](const Expr& one) { return one.is(value); });
      if (found != vectors_.end()) value = rows_.columns()[found - vectors_.begin()];
    }
    return values;
  }

 private:
  Relation scan_all(std::string_view operation, const std::vector<Exprs>& lists) {
    ExprSet seen;
    for (const Exprs& list : lists) {
      for (const Expr& value : list) {
        if (value.type().is_vector() && seen.insert(value).second) vectors_.push_back(value);
      }
    }
    if (vectors_.empty()) type_error(operation, "none of its arguments is a vector");
    if (vectors_.size() > 1) return Relation::scan(zip(vectors_));
    return vectors_[0].type().element().is_structure() ? Relation::of_elements(vectors_[0])
                                                       : Relation::scan(vectors_[0]);
  }

  Exprs vectors_;
  Relation rows_;
};

Measure measure_of(std::int64_t choice, Exprs arguments) {
  if (choice == kSize) return {};
  return {.function =
              choice == kCountDistinct ? AggregateFunction::count : static_cast<AggregateFunction>(choice),
          .arguments = std::move(arguments),
          .is_distinct = choice == kCountDistinct};
}

std::vector<SortKey> sort_keys(std::string_view operation, const Exprs& values,
                               const std::vector<std::int64_t>& orders) {
  if (orders.size() != 1 && orders.size() != values.size())
    type_error(operation, fmt::format("there are {} orders for {} keys", orders.size(), values.size()));
  std::vector<SortKey> keys;
  for (const Expr& value : values) {
    const std::int64_t order = orders[std::min(keys.size(), orders.size() - 1)];
    keys.push_back({value, order % 2 == 0 ? Direction::ascending : Direction::descending, order >= 2});
  }
  return keys;
}

Expr measure(const Call& a) {
  element_type("measure", "the input", a[0]);
  const Columns columns("measure", {a.values});
  return columns.rows().aggregate({}, {measure_of(a.option("function"), columns(a.values))}).to_scalar();
}

std::vector<std::string> names_of(const Expr& value) {
  return value.type().is_structure() ? value.type().field_names() : std::vector<std::string>();
}

Expr aggregate(const Call& a) {
  const Exprs keys = parts_of(a[0]);
  std::vector<Exprs> lists;
  for (const Expr& one : parts_of(a[1])) lists.push_back(parts_of(one));
  const std::vector<std::int64_t> functions = choices_of(a, "functions");
  if (!lists.empty() && functions.size() != lists.size())
    type_error("aggregate",
               fmt::format("there are {} functions for {} measures", functions.size(), lists.size()));
  lists.push_back(keys);
  const Columns columns("aggregate", lists);
  lists.pop_back();
  std::vector<Measure> measures;
  for (const Exprs& arguments : lists)
    measures.push_back(measure_of(functions[measures.size()], columns(arguments)));
  std::vector<std::string> names = names_of(a[0]);
  for (const std::string& name : names_of(a[1])) {
    if (std::ranges::count(names, name) > 0)
      type_error("aggregate", fmt::format("'{}' names both a key and a measure", name));
    names.push_back(name);
  }
  if (names.size() != keys.size() + measures.size()) names.clear();
  return columns.rows().aggregate(columns(keys), measures).to_table(names);
}

Expr window(const Call& a) {
  const std::vector<Exprs> lists = {parts_of(a[0]), parts_of(a[1]), parts_of(a[2])};
  const Columns columns("window", lists);
  const auto bound = [&](std::string_view name, std::int64_t sign) {
    return a.option(name) < 0 ? std::nullopt : std::optional(sign * a.option(name));
  };
  constexpr auto kAggregate = static_cast<std::int64_t>(WindowFunction::Kind::aggregate);
  const std::int64_t choice = a.option("function");
  WindowFunction function{
      .kind = static_cast<WindowFunction::Kind>(std::min(choice, kAggregate)),
      .frame = {a.option<Frame::Unit>("frame"), bound("preceding", -1), bound("following", 1)}};
  if (choice >= kAggregate) {
    function.measure = measure_of(choice - kAggregate, columns(lists[0]));
  } else if (function.kind >= WindowFunction::Kind::ntile) {
    function.arguments = columns(lists[0]);
  }
  const Relation all = columns.rows().window(
      {columns(lists[1]), sort_keys("window", columns(lists[2]), choices_of(a, "orders")), {function}});
  return all.project({all.columns().back()}).to_vector();
}

const Type& row_type(std::string_view operation, const Expr& table) {
  const Type& row = element_type(operation, "a table", table);
  if (!row.is_structure()) type_error(operation, "a table must hold structs, not " + row.to_string());
  return row;
}

// What a function of whole rows gives of a table's columns.
Exprs keys_of(const Callable& key, const Type& row, const Exprs& columns) {
  return parts_of(key(as(row, tuple({columns.begin(), columns.begin() + std::ssize(row.fields())}))));
}

Expr sort_table(const Call& a) {
  const Type& row = row_type("sort_table", a[0]);
  const Relation rows = Relation::scan(a[0]);
  const Exprs keys = keys_of(a.functions[0], row, rows.columns());
  const std::int64_t limit = a.option("limit");
  return rows.sort(sort_keys("sort_table", keys, choices_of(a, "orders")))
      .fetch(0, limit < 0 ? std::nullopt : std::optional(limit))
      .to_table(row.field_names());
}

/// One of two tables that are joined. Only the numbers of its rows go through the join, so that the passes
/// can drop a column that nothing reads afterwards.
struct JoinedTable {
  JoinedTable(const Expr& given, const Callable& key)
      : table(given),
        row(row_type("join_tables", given)),
        rows(Relation::numbered_scan(given)),
        keys(keys_of(key, row, rows.columns())) {}

  /// The columns of the row with that number, which are null if it is.
  [[nodiscard]] Exprs columns_at(const Expr& number) const {
    Exprs columns = row_of(table, payload(number));
    if (!number.type().is_nullable()) return columns;
    for (Expr& one : columns) one = if_else(is_valid(number), to_nullable(one), null_of(one.type()));
    return columns;
  }

  /// Of the column that a key merely is.
  [[nodiscard]] std::optional<std::size_t> position_of(std::size_t key) const {
    const auto found =
        std::ranges::find_if(rows.columns(), [&](const Expr& one) { return one.is(keys[key]); });
    return found == rows.columns().end() ? std::nullopt
                                         : std::optional<std::size_t>(found - rows.columns().begin());
  }

  Expr table;
  Type row;
  Relation rows;
  Exprs keys;
};

// As with SQL's USING, two keys of one name become one column.
Expr joined_row(JoinType type, const JoinedTable& left, const JoinedTable& right, const Expr& numbers) {
  Exprs columns = left.columns_at(numbers[0]);
  const Exprs others = right.columns_at(numbers[1]);
  std::vector<std::string> names = left.row.field_names();
  const std::vector<std::string>& other_names = right.row.field_names();
  const bool has_names = !names.empty() && !other_names.empty();
  std::vector<bool> is_merged(others.size());
  for (std::size_t key = 0; has_names && key < left.keys.size(); ++key) {
    const std::optional<std::size_t> i = left.position_of(key);
    const std::optional<std::size_t> k = right.position_of(key);
    if (!i || !k || names[*i] != other_names[*k]) continue;
    is_merged[*k] = true;
    if (type == JoinType::right) columns[*i] = others[*k];
    if (type != JoinType::full) continue;
    const Exprs two = Condition::equal(columns[*i], others[*k]).operands;
    columns[*i] = coalesce(two[0], two[1]);
  }
  for (std::size_t k = 0; k < others.size(); ++k) {
    if (is_merged[k]) continue;
    columns.push_back(others[k]);
    if (!has_names) continue;
    std::string name = other_names[k];
    const auto is_taken = [&] {
      return std::ranges::count(names, name) > 0 ||
             (name != other_names[k] && std::ranges::count(other_names, name) > 0);
    };
    while (is_taken()) name += "_right";
    names.push_back(std::move(name));
  }
  const Expr row = tuple(std::move(columns));
  return has_names ? as(Type::structure(row.type().fields(), names), row) : row;
}

Expr join_tables(const Call& a) {
  const JoinedTable left(a[0], a.functions[0]);
  const JoinedTable right(a[1], a.functions[1]);
  if (left.keys.size() != right.keys.size())
    type_error("join_tables",
               fmt::format("the tables have {} and {} keys", left.keys.size(), right.keys.size()));
  std::vector<Condition> equalities;
  for (const Expr& key : left.keys)
    equalities.push_back(Condition::equal(key, right.keys[equalities.size()]));
  const auto type = a.option<JoinType>("how");
  const Relation both = left.rows.join(type, right.rows, Condition::all(std::move(equalities)));
  const Exprs& columns = both.columns();
  const std::size_t width = left.row.fields().size();
  if (type == JoinType::semi || type == JoinType::anti)
    return both.project({columns.begin(), columns.end() - 1}).to_table(left.row.field_names());
  return map(both.project({columns[width], columns.back()}).to_table(),
             [&](const Expr& numbers) { return joined_row(type, left, right, numbers); });
}

}  // namespace tables
}  // namespace

void declare_tables(Operations& operations) {
  using namespace tables;
  operations.add(fmt::format("measure(v, function: {}, second?)", kMeasures),
                 "One of SQL's aggregates. `second` is the other vector, the fraction or the separator",
                 tables::measure);
  operations.add(
      fmt::format("aggregate(keys, measures, functions: {}...)", kMeasures),
      "A table of each distinct key and its measures. Both are structs of vectors, and a measure with "
      "two arguments is a struct of those",
      tables::aggregate);
  operations.add(
      fmt::format("window(arguments, partition, order, function: {}|{}, frame: range|rows, "
                  "preceding: i64 = -1, following: i64 = 0, orders: {}...)",
                  kWindowFunctions, kMeasures, kOrders),
      "A window function's value for each row. The first three are vectors, or structs of them. A bound "
      "of -1 is the partition's end",
      tables::window);
  operations.add(fmt::format("sort_table(table, keys: function, limit: i64 = -1, orders: {}...)", kOrders),
                 "The rows by several keys, stably, with one order for each or for all", sort_table);
  operations.add(
      "join_tables(left, right, left_keys: function, right_keys: function, how: "
      "inner|left|right|full|semi|anti)",
      "A table of the columns of both, with its rows in any order", join_tables);
}

}  // namespace spotweld::ir::ops

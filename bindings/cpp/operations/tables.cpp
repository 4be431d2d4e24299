#include <utility>

#include <spotweld/error.h>
#include <spotweld/operations.h>
#include <spotweld/tables.h>

namespace spotweld {
namespace {

using Arguments = std::vector<detail::Passed>;

// Of a table, a struct of vectors, and of a row, a struct of values.
AnyLazy fields_named(const AnyLazy& whole, const std::vector<std::string>& names) {
  std::vector<AnyLazy> fields;
  for (const std::string& name : names) fields.push_back(whole.field(name));
  return detail::tuple(fields);
}

detail::Passed key_function(std::vector<std::string> names) {
  return {[names = std::move(names)](const AnyLazy& row) { return fields_named(row, names); }, {}};
}

std::vector<std::string> names_of_keys(const std::vector<SortColumn>& keys) {
  std::vector<std::string> names;
  for (const SortColumn& key : keys) names.push_back(key.name);
  return names;
}

void add_orders(Arguments& arguments, const std::vector<SortColumn>& keys) {
  for (const SortColumn& key : keys) {
    const std::string direction = key.descending ? "descending" : "ascending";
    arguments.push_back(detail::passed(key.nulls_first ? direction + "_nulls_first" : direction));
  }
}

}  // namespace

AnyLazy aggregate(const AnyLazy& table, const std::vector<std::string>& keys,
                  const std::vector<NamedMeasure>& measures) {
  std::vector<AnyLazy> columns;
  for (const std::string& key : keys) columns.push_back(table.field(key));
  std::vector<AnyLazy> operands;
  std::vector<std::string> names;
  for (const NamedMeasure& measure : measures) {
    operands.push_back(detail::tuple(measure.arguments));
    names.push_back(measure.name);
  }
  Arguments arguments = {detail::passed(structure(columns, keys)),
                         detail::passed(structure(operands, names))};
  for (const NamedMeasure& measure : measures) arguments.push_back(detail::passed(measure.function));
  return detail::apply_passed("aggregate", arguments);
}

AnyLazy join_tables(const AnyLazy& left, const AnyLazy& right, const std::vector<std::string>& on,
                    const JoinOptions& options) {
  return detail::apply_passed(
      "join_tables",
      Arguments{detail::passed(left), detail::passed(right), key_function(on),
                key_function(options.right_on.empty() ? on : options.right_on), detail::passed(options.how)});
}

AnyLazy sort_table(const AnyLazy& table, const std::vector<SortColumn>& keys,
                   std::optional<std::int64_t> limit) {
  if (limit.value_or(0) < 0)
    throw Error(ErrorCode::invalid_value, "sort_table",
                "the limit is " + std::to_string(*limit) + ", but must not be negative");
  Arguments arguments = {detail::passed(table), key_function(names_of_keys(keys)),
                         detail::passed(limit.value_or(-1))};
  add_orders(arguments, keys);
  return detail::apply_passed("sort_table", arguments);
}

AnyLazy window(const AnyLazy& table, const WindowOptions& over, std::string_view function,
               const std::vector<AnyLazy>& arguments) {
  const auto [preceding, following] = over.rows.value_or(std::pair<std::int64_t, std::int64_t>(-1, 0));
  Arguments all = {detail::passed(detail::tuple(arguments)),
                   detail::passed(fields_named(table, over.partition_by)),
                   detail::passed(fields_named(table, names_of_keys(over.order_by))),
                   detail::passed(std::string(function)),
                   detail::passed(std::string(over.rows ? "rows" : "range")),
                   detail::passed(preceding),
                   detail::passed(following)};
  add_orders(all, over.order_by);
  return detail::apply_passed("window", all);
}

}  // namespace spotweld

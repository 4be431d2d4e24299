#include "bindings/substrait/tables.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/scalar/conversion.h"

namespace spotweld::substrait {
namespace {

// Structs convert by position, which is right only if their names agree.
bool have_same_names(const Type& given, const Type& wanted) {
  const Type& left = given.non_null();
  const Type& right = wanted.non_null();
  if (left.is_vector() && right.is_vector()) return have_same_names(left.element(), right.element());
  if (!left.is_structure() || !right.is_structure()) return true;
  return std::ranges::equal(left.field_names(), right.field_names(), is_same_word) &&
         std::ranges::equal(left.fields(), right.fields(), have_same_names);
}

Typed unusable(std::string_view column, std::string_view why) {
  return as_it_is(ir::ops::zero_of(Type::unsupported(fmt::format("{}: {}", column, why))));
}

Typed bind_column(std::string_view name, const ir::Expr& column, const Type& declared,
                  std::string_view table) {
  const Type type = in_zone_of(column.type(), declared);
  if (type.is(LogicalKind::unsupported)) return as_it_is(ir::ops::zero_of(type));
  if (ir::holds(column.type(), LogicalKind::unsupported)) return as_it_is(column);
  try {
    if (have_same_names(column.type(), type))
      return {ir::ops::convert(column, type, ir::ops::Rounding::refused), type};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::type_mismatch) throw;
  }
  return unusable(name, fmt::format("it is {} in {}, but Substrait's schema has {}",
                                    column.type().non_null().to_string(), table, type.to_string()));
}

}  // namespace

void expect_table(const ir::Expr& table, std::string_view name) {
  const Type& type = table.type();
  if (type.is_vector() && type.element().is_structure() &&
      type.element().field_names().size() == type.element().fields().size())
    return;
  ir::type_error("substrait",
                 fmt::format("{} is {}, and not a vector of structs with names", name, type.to_string()));
}

std::vector<Typed> bind_columns(const NamedTypes& schema, const Type& row, const ir::Exprs& fields,
                                std::string_view table) {
  const std::vector<std::string>& names = row.field_names();
  std::vector<Typed> columns;
  for (const std::string& name : schema.names) {
    // Calcite writes names in upper case.
    const auto is_alike = [&](const std::string& other) { return is_same_word(name, other); };
    auto found = std::ranges::find(names, name);
    if (found == names.end() && std::ranges::count_if(names, is_alike) == 1)
      found = std::ranges::find_if(names, is_alike);
    columns.push_back(found == names.end() ? unusable(name, fmt::format("{} has no such column", table))
                                           : bind_column(name, fields[found - names.begin()],
                                                         schema.types[columns.size()].non_null(), table));
  }
  return columns;
}

ir::Exprs named_results(const Encoded& place, const std::vector<Typed>& columns,
                        const std::vector<std::string_view>& given, std::vector<std::string>& names) {
  std::vector<Type> types;
  for (const Typed& column : columns) types.push_back(column.type);
  const NamedTypes named = with_names(place, types, given);
  names = named.names;
  ir::Exprs results;
  for (const Typed& column : columns) results.push_back(in_full({column.value, named.types[results.size()]}));
  return results;
}

}  // namespace spotweld::substrait

// The registry's operations, as SQL functions.

#include "bindings/duckdb/definition.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/registry.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::duckdb {
namespace {

using namespace ir;
using ops::SqlForm;

// `operation` maps whole columns to a column. It sees zeros in the rows that have a null, and those give
// null.
Expr around_nulls(Call& call, const std::vector<Type>& elements, const ops::NaryFunction& operation) {
  Exprs columns;
  std::optional<Expr> is_whole;
  for (const Type& element : elements) {
    const Expr is_valid = ops::map(columns.emplace_back(call.column(Type::nullable(element))), ops::is_valid);
    is_whole = !is_whole
                   ? is_valid
                   : ops::map(zip({*is_whole, is_valid}), [](const Expr& both) { return both[0] & both[1]; });
  }
  for (Expr& column : columns) {
    column = ops::map(zip({column, *is_whole}), [](const Expr& row) {
      return if_else(row[1], ops::payload(row[0]), ops::zero_of(row[0].type().non_null()));
    });
  }
  return ops::map(zip({operation(columns), *is_whole}),
                  [](const Expr& row) { return ops::valid_when(row[0], row[1]); });
}

std::vector<Type> column_types(const SqlForm& form, const Call& call) {
  std::vector<Type> columns = form.columns;
  std::vector<SqlForm::Given> given;
  for (const SqlType& type : call.types)
    given.push_back({type.meaning, type.children.empty() ? std::nullopt : type.children[0].meaning});
  if (form.adapt != nullptr) form.adapt(columns, given);
  return columns;
}

Expr call_in_form(const ops::Operation& operation, const SqlForm& form, Call& call) {
  const auto on_values = [&](const Exprs& values) {
    std::vector<ops::Argument> arguments;
    for (const Expr& value : values) arguments.emplace_back(value);
    for (std::size_t i = 0; i < call.constants.size(); ++i) arguments.emplace_back(integer(call.number(i)));
    for (const auto& [name, number] : form.options) arguments.emplace_back(integer(number), name);
    return operation.build(ops::bind_arguments(operation, arguments));
  };
  const std::vector<Type> types = column_types(form, call);
  if (form.kind == SqlForm::Kind::columns) return around_nulls(call, types, on_values);
  const bool is_aggregate = form.kind == SqlForm::Kind::aggregate;
  Exprs columns;
  for (const Type& type : types) columns.push_back(call.column(is_aggregate ? type : Type::nullable(type)));
  if (is_aggregate) return on_values(columns);
  return ops::map(columns.size() == 1 ? columns[0] : zip(columns), [&](const Expr& row) {
    Exprs values;
    while (values.size() < columns.size())
      values.push_back(columns.size() == 1 ? row : field(row, values.size()));
    return ops::propagate_nulls(values, on_values);
  });
}

}  // namespace

std::vector<Definition> operation_functions() {
  std::vector<Definition> all;
  for (const ops::Operation& operation : ops::all_operations()) {
    for (const SqlForm& form : operation.sql) {
      std::string letters(form.columns.size(), 'c');
      letters.resize(operation.required, 'n');
      all.push_back(
          {"spotweld_" + form.name,
           form.kind == SqlForm::Kind::aggregate ? Definition::Kind::aggregate : Definition::Kind::scalar,
           letters, form.result, [&](Call& call) { return call_in_form(operation, form, call); }});
    }
  }
  return all;
}

}  // namespace spotweld::duckdb

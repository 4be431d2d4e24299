#include "ir/data/leaves.h"

#include <memory>
#include <utility>

#include "ir/core/build.h"

namespace spotweld::ir {

Expr literals(const Value& value, const Type& type) {
  if (value.is_scalar()) return as(type, literal(value.scalar()));
  Exprs fields;
  for (const Type& field : child_types(type))
    fields.push_back(literals(value.fields()[fields.size()], field));
  return as(type, tuple(std::move(fields)));
}

Expr as_column(const Expr& values, const Type& row, std::size_t index) {
  const auto* data = values.as<Input>();
  if (data == nullptr || row.field_names().empty()) return values;
  return make(
      Input{data->value, data->type, 0, std::make_shared<const std::string>(row.field_names()[index])});
}

Expr input(Value value, Type type) {
  return make(Input{std::make_shared<const Value>(std::move(value)), std::move(type)});
}

}  // namespace spotweld::ir

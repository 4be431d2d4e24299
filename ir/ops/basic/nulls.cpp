#include "ir/ops/basic/nulls.h"

#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"

namespace spotweld::ir::ops {
namespace {

Expr nullable(const Expr& value, const Expr& validity) {
  return as(Type::nullable(value.type()), tuple({value, validity}));
}

}  // namespace

Expr zero_of(const Type& type) {
  if (holds_builder(type)) type_error("zero", type.to_string() + " has no zero");
  if (type.is_scalar()) return constant(type, 0);
  if (type.is_vector()) return result(appender(type.element()));
  if (type.is_dictionary())
    return with_values(key_set(zero_of(Type::vector(type.key()))), zero_of(Type::vector(type.value())));
  const Type stored = stored_type(type);
  if (!stored.is_structure()) return as(type, zero_of(stored));
  Exprs fields;
  for (const Type& field : stored.fields()) fields.push_back(zero_of(field));
  return as(type, tuple(std::move(fields)));
}

Expr null_of(const Type& type) { return zero_of(Type::nullable(type)); }

Expr to_nullable(const Expr& value) {
  return value.type().is_nullable() ? value : nullable(value, literal(true));
}

Expr valid_when(const Expr& value, const Expr& condition) {
  const Expr holds = is_true("validwhen", condition);
  if (!value.type().is_nullable()) return nullable(value, holds);
  return let("value", value,
             [&](const Expr& named) { return nullable(payload(named), is_valid(named) & holds); });
}

Expr is_valid(const Expr& value) {
  if (value.type().is_nullable()) return as_stored(value)[kIsValid];
  return is_atom(value) ? literal(true) : validated(value, literal(true));
}

Expr is_null(const Expr& value) { return unary(UnaryOp::invert, is_valid(value)); }

Expr payload(const Expr& value) { return value.type().is_nullable() ? as_stored(value)[kPayload] : value; }

Expr is_true(std::string_view operation, const Expr& condition) {
  const Type& type = condition.type();
  if (type.non_null() != ScalarKind::boolean)
    type_error(operation, "the condition is " + type.to_string() + ", but must be bool");
  if (!type.is_nullable()) return condition;
  return let("condition", condition, [](const Expr& named) { return payload(named) & is_valid(named); });
}

Expr value_or_error(const Expr& value) {
  if (!value.type().is_nullable()) return value;
  const Failure failure{ErrorCode::invalid_value, "unwrap",
                        "the value is null\n  hint: coalesce gives another value in place of a null"};
  return let("value", value,
             [&](const Expr& named) { return check(is_valid(named), payload(named), failure); });
}

Expr drop_nulls(const Expr& vector) {
  const Type& element = element_type("dropnulls", "the input", vector);
  if (!element.is_nullable()) return vector;
  return result(for_each(vector, appender(element.non_null()), [](const Expr& b, const Expr&, const Expr& x) {
    return if_else(is_valid(x), merge(b, payload(x)), b);
  }));
}

Expr propagate_nulls(const Exprs& operands, const NaryFunction& function) {
  Names names;
  Exprs payloads;
  std::optional<Expr> all_valid;
  for (const Expr& operand : operands) {
    const Expr named = names("operand", operand);
    payloads.push_back(names("payload", payload(named)));
    if (operand.type().is_nullable()) all_valid = all_valid ? *all_valid & is_valid(named) : is_valid(named);
  }
  const Expr value = function(payloads);
  if (!all_valid) return names.in(value);
  if (!traits(value).may_fail && !traits(value).has_loop) return names.in(valid_when(value, *all_valid));
  return names.in(if_else(*all_valid, to_nullable(value), null_of(value.type())));
}

void declare_nulls(Operations& operations) {
  operations.add_tree("nullable(x)", "`x` as a `T?`", to_nullable);
  operations.add_tree("validwhen(x, condition)", "`x` if the condition is true, and otherwise null",
                      valid_when);
  operations.add_tree("isnull(x)", "Whether `x` is null, as a `bool`", is_null);
  operations.add_tree("isvalid(x)", "Whether `x` is not null, as a `bool`", is_valid);
  operations.add_tree("unwrap(x)", "`x` as a `T`. A null is an error", value_or_error);
  operations.add_tree("dropnulls(v)", "The elements that are not null, as a `vec[T]`", drop_nulls);
}

}  // namespace spotweld::ir::ops

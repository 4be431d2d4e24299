#include "ir/ops/scalar/coercion.h"

#include <cstddef>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"

namespace spotweld::ir::ops {
namespace {

std::optional<Type> common_structure(const Type& left, const Type& right) {
  const auto& names = left.field_names().empty() ? right.field_names() : left.field_names();
  if (left.fields().size() != right.fields().size()) return std::nullopt;
  if (!right.field_names().empty() && right.field_names() != names) return std::nullopt;
  std::vector<Type> fields;
  for (std::size_t i = 0; i < left.fields().size(); ++i) {
    const std::optional<Type> field = common_type(left.fields()[i], right.fields()[i]);
    if (!field) return std::nullopt;
    fields.push_back(*field);
  }
  return Type::structure(std::move(fields), names);
}

Expr convert_to(const Expr& value, const Type& type) {
  const Type& from = value.type();
  if (from == type) return value;
  const bool has_logical = holds(from, Type::Kind::logical) || holds(type, Type::Kind::logical);
  if (!holds_builder(type) && !has_logical && erased(from) == erased(type)) return as(type, value);
  if (!type.is_nullable() && (from.is_logical() || type.is_logical())) return convert(value, type);
  if (type.is_nullable()) {
    return to_nullable(
        propagate_nulls({value}, [&](const Exprs& one) { return convert_to(one[0], type.non_null()); }));
  }
  if (type.is_vector()) return map(value, [&](const Expr& x) { return convert_to(x, type.element()); });
  return let("value", value, [&](const Expr& named) {
    if (type.is_dictionary()) {
      return with_values(
          named, map(entries(named), [&](const Expr& entry) { return convert_to(entry[1], type.value()); }));
    }
    Exprs fields;
    for (const Type& field : type.fields()) fields.push_back(convert_to(named[fields.size()], field));
    return as(type, tuple(std::move(fields)));
  });
}

}  // namespace

std::optional<Type> common_type(const Type& left, const Type& right) {
  if (left == right && have_same_origins(left, right)) return left;
  if (left == right && (ir::is_single(left) || left.is_string() || left.is_simd()))
    return left.with_origin({});
  if (left.is_nullable() || right.is_nullable()) {
    const std::optional<Type> value = common_type(left.non_null(), right.non_null());
    return value ? std::optional(Type::nullable(*value)) : std::nullopt;
  }
  if (left.is_logical() || right.is_logical()) return common_logical_type(left, right);
  if (left.is_structure() && right.is_structure()) return common_structure(left, right);
  if (left.is_vector() && right.is_vector()) {
    if (const auto element = common_type(left.element(), right.element())) return Type::vector(*element);
  }
  if (left.is_dictionary() && right.is_dictionary() && left.key() == right.key()) {
    if (const auto value = common_type(left.value(), right.value()))
      return Type::dictionary(left.key(), *value);
  }
  return std::nullopt;
}

Expr coerce(const Expr& value, const Type& type) {
  return common_type(value.type(), type) == type ? convert_to(value, type) : value;
}

Exprs unify(Exprs values) {
  std::optional<Type> type;
  for (const Expr& value : values) {
    type = common_type(type.value_or(value.type()), value.type());
    if (!type) return values;
  }
  for (Expr& value : values) value = with_origins(*type, convert_to(value, *type));
  return values;
}

Expr coalesce(const Expr& value, const Expr& fallback) {
  const std::optional<Type> type = common_type(value.type().non_null(), fallback.type());
  if (!type) {
    type_error("coalesce", fmt::format("{} cannot stand in for {}", fallback.type().to_string(),
                                       value.type().to_string()));
  }
  return let("value", value, [&](const Expr& named) {
    return if_else(is_valid(named), with_origins(*type, coerce(payload(named), *type)),
                   coerce(fallback, *type));
  });
}

}  // namespace spotweld::ir::ops

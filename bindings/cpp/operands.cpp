#include "bindings/cpp/operands.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <string>

#include <fmt/format.h>

#include "ir/interpreter/interpreter.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/exact_constants.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::detail {

using ir::Expr;
using ir::Exprs;

const Type& payload_type(const AnyLazy& operand) {
  const Type& type = operand.type();
  return (type.is_vector() ? type.element() : type).non_null();
}

AnyLazy broadcast(Exprs operands, const ir::ops::NaryFunction& function) {
  Exprs vectors;
  std::ranges::copy_if(operands, std::back_inserter(vectors),
                       [](const Expr& operand) { return operand.type().is_vector(); });
  if (vectors.empty()) return wrap(function(operands));
  return wrap(ir::ops::map(vectors.size() == 1 ? vectors[0] : ir::zip(vectors), [&](const Expr& element) {
    std::size_t next = 0;
    for (Expr& operand : operands) {
      if (operand.type().is_vector()) operand = vectors.size() == 1 ? element : ir::field(element, next++);
    }
    return function(operands);
  }));
}

AnyLazy broadcast(const AnyLazy& operand, const ir::UnaryFunction& function) {
  return broadcast(Exprs{unwrap(operand)}, [&](const Exprs& one) { return function(one[0]); });
}

Argument adopted(const Argument& argument, const AnyLazy& other, ir::ops::Role role) {
  const Type& beside = payload_type(other);
  std::optional<Value> data = beside.is_logical() ? held_data(argument.value) : std::nullopt;
  if (!data || !(ir::is_single(data->type()) || data->type().is_string())) return argument;
  if (beside.is(LogicalKind::f16) && !argument.is_plain) return argument;
  if (argument.is_plain && data->type().is(LogicalKind::timestamp) && !beside.logical().zone.empty())
    data = Value::from_storage(Type::timestamp(data->type().logical().unit, beside.logical().zone), *data);
  const auto meant = ir::ops::adopt({unwrap(data->to_host()), data->type()}, beside, role);
  return {AnyLazy(meant ? wrap(meant->value, meant->type) : *data), false};
}

Value convert_constant(const Value& value, const Type& type) {
  const ir::ops::Constant converted = ir::ops::fit_constant({unwrap(value), value.type()}, type);
  return wrap(converted.value, converted.type);
}

std::optional<Value> logical_key(const Value& key, const Type& type) {
  if (key.type().non_null() == type.non_null() || !ir::holds(type, Type::Kind::logical)) return key;
  if (key.is_null()) return Value::null(type);
  if (key.type().non_null().is_structure() && type.non_null().is_structure() &&
      key.type().non_null().fields().size() == type.non_null().fields().size()) {
    std::vector<Value> fields;
    for (const Type& field : type.non_null().fields()) {
      const std::optional<Value> part = logical_key(key.non_null()[std::ssize(fields)], field);
      if (!part) return std::nullopt;
      fields.push_back(field.is_nullable() ? Value::nullable(*part) : *part);
    }
    return Value::structure(fields, key.type().non_null().field_names());
  }
  const Value meant =
      held_data(adopted({AnyLazy(key), true}, wrap(ir::variable("key", type)), ir::ops::Role::peer).value)
          .value();
  const Expr x = ir::variable("x", meant.type());
  const Expr converted = ir::ops::as_key_of(x, type);
  const Value found =
      wrap(ir::interpret(ir::Lambda{{x}, converted}, std::array{unwrap(meant.to_host())}), converted.type());
  return found.is_null() ? std::nullopt : std::optional(found.non_null());
}

std::optional<ScalarKind> promote(std::string_view operation, const Argument& left, const Argument& right) {
  if (!payload_type(left.value).is_scalar() || !payload_type(right.value).is_scalar()) return std::nullopt;
  const OperandKind first{payload_type(left.value).scalar(), left.is_plain};
  const OperandKind second{payload_type(right.value).scalar(), right.is_plain};
  if (const auto kind = common_kind(first, second)) return kind;
  ir::type_error(operation, fmt::format("no type holds both {} and {}; cast one", name_of(first.kind),
                                        name_of(second.kind)));
}

Exprs operands_in(std::string_view operation, std::optional<ScalarKind> kind, const Argument& left,
                  const Argument& right, ir::ops::Role role) {
  const auto operand = [&](const Argument& argument, const Argument& other) {
    if (!kind) return unwrap(adopted(argument, other.value, role).value);
    return argument.is_plain ? conform(operation, unwrap(argument.value), *kind) : unwrap(argument.value);
  };
  return {operand(left, right), operand(right, left)};
}

AnyLazy broadcast_in(std::string_view operation, std::optional<ScalarKind> kind, const Argument& left,
                     const Argument& right, ir::ops::Role role, const ir::BinaryFunction& function) {
  const auto promoted = [&](const Expr& x) {
    return kind && x.type().non_null() != *kind ? ir::ops::lifted_cast(*kind, x) : x;
  };
  return broadcast(operands_in(operation, kind, left, right, role),
                   [&](const Exprs& two) { return function(promoted(two[0]), promoted(two[1])); });
}

Expr conform(std::string_view operation, const Expr& value, const Type& type) {
  const Type& wanted = type.non_null();
  const std::optional<Value> data = held_data(wrap(value));
  if (data && value.type().is_scalar() && wanted.is_scalar())
    return ir::ops::coerce(unwrap(AnyLazy(convert_number(operation, *data, wanted.scalar()))), type);
  if (data && wanted.is_logical()) {
    if (const Argument meant =
            adopted({wrap(value), true}, wrap(ir::variable("x", wanted)), ir::ops::Role::peer);
        meant.value.type() == wanted)
      return ir::ops::coerce(unwrap(meant.value), type);
  }
  const auto* written = value.as<ir::MakeStruct>();
  if (written == nullptr || !wanted.is_structure() || wanted.fields().size() != written->values.size())
    return ir::ops::coerce(value, type);
  Exprs fields;
  for (const Type& field : wanted.fields())
    fields.push_back(conform(operation, written->values[fields.size()], field));
  return ir::ops::coerce(ir::tuple(std::move(fields)), type);
}

Value convert_number(std::string_view operation, const Value& number, ScalarKind kind) {
  return wrap(ir::ops::fit_number(operation, unwrap(number).scalar(), kind), kind);
}

}  // namespace spotweld::detail

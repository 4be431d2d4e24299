#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include <spotweld/arithmetic.h>
#include <spotweld/binding.h>

#include "bindings/cpp/operands.h"
#include "ir/analysis/inputs.h"
#include "ir/core/logical_type.h"
#include "ir/core/print.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"
#include "ir/graph/bind.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/graph/aliasing.h"

namespace spotweld::detail {

AnyLazy apply_to_each(std::string_view function, const std::vector<AnyLazy>& operands) {
  const ir::Lambda parsed = detail::parsed(function);
  const auto call = [&](const ir::Exprs& arguments) { return applied(parsed, arguments); };
  if (std::ranges::any_of(parsed.parameters, [](const ir::Expr& one) { return one.type().is_nullable(); }))
    return broadcast(unwrap(operands), call);
  // These need no names, and have no nulls.
  const auto is_plain = [](const ir::Expr& one) {
    return one.type().is_scalar() && (is_atom(one) || one.as<ir::Input>() != nullptr);
  };
  return broadcast(unwrap(operands), [&](const ir::Exprs& elements) {
    return std::ranges::all_of(elements, is_plain) ? call(elements)
                                                   : ir::ops::propagate_nulls(elements, call);
  });
}

AsText as_text(const AnyLazy& body, const std::vector<AnyLazy>& parameters) {
  const auto [program, inputs] = ir::bind_graph(unwrap(body), unwrap(parameters));
  AsText parts{to_text(program)};
  for (const ir::Value& data : inputs)
    parts.data.push_back(
        wrap(ir::input(data, program.parameters[parameters.size() + parts.data.size()].type())));
  return parts;
}

Value with_tag(const Value& numbers, std::uintptr_t tag) {
  ir::Chunk chunk = unwrap(numbers).vector().chunks().at(0);
  chunk.column.tag = tag;
  return wrap(ir::Vector(std::move(chunk)), numbers.type());
}

std::uintptr_t tag_of(const Value& data) {
  return data.type().is_vector() ? unwrap(data).vector().chunks()[0].column.tag : 0;
}

bool reads_origin(const AnyLazy& graph, std::string_view origin) {
  return ir::reads_origin(unwrap(graph), origin);
}

Value with_origin_on_floats(const Value& value, const std::string& origin) {
  const std::function<Type(const Type&)> marked = [&](const Type& type) {
    const Type& payload = type.non_null();
    if (payload.is(LogicalKind::f16) || (payload.is_scalar() && is_float(payload.scalar())))
      return type.is_nullable() ? type.with_origin(origin) : type;
    if (type.is_nullable()) return Type::nullable(marked(payload));
    if (type.is_vector()) return Type::vector(marked(type.element())).with_origin(type.origin());
    if (!type.is_structure()) return type;
    std::vector<Type> fields = type.fields();
    for (Type& field : fields) field = marked(field);
    return Type::structure(std::move(fields), type.field_names()).with_origin(type.origin());
  };
  return wrap(unwrap(value), marked(value.type()));
}

Type decimal_type_of(const std::vector<std::string_view>& numbers) {
  Type common = Type::decimal(1, 1);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::optional<Type> own = ir::ops::decimal_type_of(numbers[i]);
    if (!own)
      throw Error(ErrorCode::invalid_value, "decimal",
                  fmt::format("{} is no number of up to 38 digits", numbers[i]));
    common = i == 0 ? *own : ir::ops::common_exact_type(common, *own);
  }
  return common;
}

AnyLazy cast_exactly(const Type& type, const AnyLazy& operand) {
  const std::optional<Value> data = held_data(operand);
  if (data && ir::is_flat(type) && ir::is_flat(data->type())) return AnyLazy(convert_constant(*data, type));
  return wrap(ir::ops::convert(unwrap(operand), type, ir::ops::Rounding::refused));
}

AnyLazy convert_argument(std::string_view name, const AnyLazy& argument, const Type& wanted) {
  const Type& whole = argument.type();
  const Type& given = (whole.is_vector() ? whole.element() : whole).non_null();
  if (given == wanted) return argument;
  const bool drops_fraction =
      given.is(LogicalKind::decimal) && given.logical().scale > 0 &&
      (wanted.is(LogicalKind::i128) || (wanted.is_scalar() && is_integer(wanted.scalar())));
  if (drops_fraction || !ir::ops::common_type(given, wanted)) {
    ir::type_error(name, fmt::format("holds {}, where {} is wanted; storage() gives the stored integers",
                                     given.to_string(), wanted.to_string()));
  }
  if (!whole.is_vector()) return cast_exactly(wanted, argument);
  return wrap(ir::ops::map(unwrap(argument),
                           [&](const ir::Expr& x) { return unwrap(cast_exactly(wanted, wrap(x))); }));
}

std::string_view kind_name(const Type& logical) { return ir::name_of(logical.logical().kind); }
std::string_view unit_name(const Type& logical) { return ir::name_of(logical.logical().unit); }

std::vector<AnyLazy> unify(const std::vector<Argument>& operands) {
  const auto logical = std::ranges::find_if(
      operands, [](const Argument& one) { return payload_type(one.value).is_logical(); });
  const AnyLazy& model = (logical == operands.end() ? operands.at(0) : *logical).value;
  std::vector<AnyLazy> values;
  std::optional<Type> type;
  for (const Argument& operand : operands) {
    const Type& own = payload_type(values.emplace_back(adopted(operand, model, ir::ops::Role::peer).value));
    const Type earlier = type.value_or(own);
    type = ir::ops::common_type(earlier, own);
    if (!type)
      ir::type_error("operands",
                     fmt::format("{} and {} have no common type", earlier.to_string(), own.to_string()));
  }
  for (AnyLazy& value : values) value = spotweld::cast(*type, value);
  return values;
}

bool may_read(const AnyLazy& graph, std::span<const std::byte> memory) {
  return runtime::may_read(unwrap(graph), memory);
}

Value as_input(const Value& result) {
  return wrap(runtime::as_input(unwrap(result), result.type()), result.type());
}

}  // namespace spotweld::detail

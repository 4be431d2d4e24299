#include "runtime/io/arrow/encoder.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/core/traverse.h"
#include "ir/data/value.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/origin.h"
#include "runtime/io/arrow/words.h"

namespace spotweld::arrow {
namespace {

using namespace ir;

[[noreturn]] void refuse_encoding(const Type& type, const Field& field, const std::string& place) {
  const bool wants_storage =
      is_temporal(type) && field.layout == Layout::fixed && leaf_type(field, place).is_scalar();
  type_error(place, fmt::format("{} cannot be given as Arrow's {}{}", type.to_string(), describe(field),
                                wants_storage ? "\n  hint: storage gives the stored integers" : ""));
}

// What `change` makes of a stand-in for `value`, or `value` itself if it changes nothing.
Expr changed(const Expr& value, const UnaryFunction& change) {
  const Expr x = variable("x", value.type());
  const Expr made = change(x);
  return made.is(x) ? value : let({{x, value}}, made);
}

bool came_as(const Type& type, const Field& field) {
  return !type.origin().empty() &&
         natural_field(Type::nullable(type), Audience::values).format == field.format;
}

Expr with_width(const Expr& vector, const Field& field, const std::string& place) {
  if (came_as(vector.type(), field)) return vector;
  const Expr size = length(as_stored(vector));
  return require(
      size == field.width, vector,
      {ErrorCode::invalid_value, place, "an element has length {0}, and not " + std::to_string(field.width)},
      {size});
}

Expr encode_number(const Expr& x, const Field& field, const std::string& place) {
  const Type wanted = leaf_type(field, place);
  if (x.type() == wanted) return field.layout == Layout::fixed ? to_words(field, x, place) : x;
  const bool counts_units = x.type().is_scalar() && is_integer(x.type().scalar()) && is_temporal(wanted) &&
                            !wanted.is(LogicalKind::interval);
  if (!counts_units && !(x.type().is_scalar() && wanted.is_scalar()) &&
      !ops::common_logical_type(x.type(), wanted))
    refuse_encoding(x.type(), field, place);
  return let("equal", ops::convert(x, wanted, ops::Rounding::refused, ops::OnOverflow::null),
             [&](const Expr& equal) {
               const Failure lost{
                   ErrorCode::overflow, place,
                   fmt::format("a value of {} has no equal in {}", x.type().to_string(), wanted.to_string())};
               return let("value", require(ops::is_valid(equal), ops::payload(equal), lost),
                          [&](const Expr& value) { return encode_number(value, field, place); });
             });
}

Expr encode_bytes(const Expr& x, const Field& field, const std::string& place) {
  const Type& type = x.type();
  if (type.is(LogicalKind::category))
    return changed(ops::convert(x, type.category_values()),
                   [&](const Expr& value) { return encode_bytes(value, field, place); });
  if (!type.is_string() && type != leaf_type(field, place)) refuse_encoding(type, field, place);
  return field.layout == Layout::fixed_bytes ? with_width(x, field, place) : x;
}

Expr encode_list(const Expr& x, const Field& field, const std::string& place) {
  if (x.type().is_dictionary())
    return changed(as(entry_list(x.type()), entries(x)),
                   [&](const Expr& list) { return encode_list(list, field, place); });
  if (!x.type().is_vector()) refuse_encoding(x.type(), field, place);
  const Expr sized = field.layout == Layout::fixed_list ? with_width(x, field, place) : x;
  const Expr element = variable("x", x.type().element());
  const Expr encoded = encode(element, field.children[0], place);
  return encoded.is(element)
             ? sized
             : ops::map(sized, [&](const Expr& one) { return refresh(encoded, {{element, one}}); });
}

Expr encode_fields(const Expr& x, const Field& field, const std::string& place) {
  check_children(field, x.type(), place);
  Exprs fields;
  bool is_changed = false;
  for (const Field& child : field.children) {
    const Expr part = as_stored(x)[fields.size()];
    is_changed |= !fields.emplace_back(encode(part, child, place)).is(part);
  }
  return is_changed ? tuple(std::move(fields)) : x;
}

Expr encode_payload(const Expr& x, const Field& field, const std::string& place) {
  // clang-format off
  switch (field.layout) {
    case Layout::unsupported: expect_supported(leaf_type(field, place)); return x;
    case Layout::null:
      return came_as(x.type(), field) ? x : require(literal(false), x, {ErrorCode::invalid_value, place, "a value is not null"});
    case Layout::bits: case Layout::fixed: return encode_number(x, field, place);
    case Layout::bytes: case Layout::byte_views: case Layout::fixed_bytes: return encode_bytes(x, field, place);
    case Layout::structure: return encode_fields(x, field, place);
    case Layout::dictionary: return x.type().is(LogicalKind::category) ? x : encode_payload(x, field.children[0], place);
    default: return encode_list(x, field, place);
  }
  // clang-format on
}

}  // namespace

std::string place_in_result(const Field& field, const std::string& parent) {
  return parent.empty() && field.name.empty() ? "result" : place_of(field, parent);
}

// Fields are given in their order, so one under another's name would pass for it.
void check_children(const Field& field, const Type& type, const std::string& place) {
  if (!(type.is_structure() || type.is_simd()) || child_types(type).size() != field.children.size())
    refuse_encoding(type, field, place);
  const std::vector<std::string> names =
      type.is_structure() ? type.field_names() : std::vector<std::string>();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& wanted = field.children[i].name;
    if (wanted == names[i] || std::ranges::find(names, wanted) == names.end()) continue;
    type_error(place, fmt::format("the fields of {} are wanted in another order", type.to_string()));
  }
}

Expr encode(const Expr& element, const Field& field, const std::string& parent) {
  expect_supported(element.type());
  const std::string place = place_in_result(field, parent);
  const Expr x = variable("x", element.type().non_null());
  const Expr encoded = encode_payload(x, field, place);
  if (encoded.is(x)) return element;
  return ops::propagate_nulls({element}, [&](const Exprs& one) { return refresh(encoded, {{x, one[0]}}); });
}

}  // namespace spotweld::arrow

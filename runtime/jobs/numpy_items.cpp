#include "runtime/jobs/numpy_items.h"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "ir/core/logical_type.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/exact_constants.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/notation.h"
#include "runtime/io/numpy/numpy_times.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace ops = ir::ops;
using ir::Expr;

bool is_plain_number(const Type& type) { return type.is_scalar() || type.is(LogicalKind::f16); }
bool is_number(const Type& type) {
  return is_plain_number(type) || type.is(LogicalKind::decimal) || type.is(LogicalKind::i128);
}

// A category stands for its value.
const Type& value_type(const Type& type) {
  const Type& payload = type.non_null();
  return payload.is(LogicalKind::category) ? payload.category_values() : payload;
}

void check_converts(const std::string& file, const Type& given, const Type& item) {
  ir::expect_supported(given);
  const Type& from = value_type(given);
  if (ir::is_temporal(item) ? ir::is_temporal(from) && ops::common_logical_type(from, item) : is_number(from))
    return;
  const bool has_zone = from.is(LogicalKind::timestamp) && !from.logical().zone.empty();
  io::fail(file,
           fmt::format("the values are {}, but the array holds {}{}", given.to_string(), item.to_string(),
                       has_zone && item.is(LogicalKind::timestamp)
                           ? "\n  hint: it has no zone; cast them to UTC, and then to its type"
                       : from.is_logical() || item.is_logical() ? "\n  hint: convert them with cast"
                                                                : ""),
           ErrorCode::type_mismatch);
}

Expr exactly_or_null(const Expr& x, const Type& type) {
  return ops::convert(x, type, ops::Rounding::refused, ops::OnOverflow::null);
}

ir::Failure no_equal(const std::string& file, const Type& item) {
  return {ErrorCode::overflow, file,
          fmt::format("a value has no equal in {}, which the array holds\n  hint: to round, use cast",
                      item.to_string())};
}

// In these, `x` is an atom.

Expr to_time(const std::string& file, const Expr& x, const Type& item) {
  ir::Names names;
  const Expr time = names("time", exactly_or_null(x, item));
  const Expr none = ir::integer(io::kNotATime);
  const Expr count =
      names("count", ir::if_else(ops::is_valid(time), ir::as_stored(ops::payload(time)), none));
  return names.in(ir::as(item, ir::check(ops::is_null(x) | (count != none), count, no_equal(file, item))));
}

// Floats round even where that is refused, so the test is whether the way back gives the same number.
Expr to_number(const std::string& file, const Expr& x, const Type& item) {
  ir::Names names;
  const ir::Failure null{ErrorCode::invalid_value, file,
                         "a value is null, which only an array of times can hold"};
  const Expr given =
      names("given", x.type().is_nullable() ? ir::check(ops::is_valid(x), ops::payload(x), null) : x);
  if (is_plain_number(given.type())) return names.in(given);
  const Expr value = names("value", ops::convert(given, value_type(given.type())));
  const Expr number = names("number", exactly_or_null(value, item));
  const Expr back = ops::convert(number, value.type(), ops::Rounding::allowed, ops::OnOverflow::null);
  const Expr is_same = ops::is_true("write", ops::lifted_binary(ir::BinaryOp::equal, back, value));
  return names.in(ir::check(is_same, ops::payload(number), no_equal(file, item)));
}

Expr converted_item(const std::string& file, const Expr& value, const Type& item) {
  return ir::let("x", value, [&](const Expr& x) {
    return ir::is_temporal(item) ? to_time(file, x, item) : to_number(file, x, item);
  });
}

ir::Scalar to_plain_number(const std::string& file, const ops::Constant& number, const Type& item) {
  const ops::Constant given = number.type.is_scalar() ? number : ops::fit_constant(number, ScalarKind::f32);
  if (item.is_scalar()) return ops::fit_number(file, given.value.scalar(), item.scalar());
  const ops::Constant half = ops::fit_constant(given, item);
  const auto is_infinite = [](const ops::Constant& x) {
    return std::isinf(ops::fit_constant(x, ScalarKind::f64).value.scalar().as<double>());
  };
  if (is_infinite(half) != is_infinite(given))
    io::fail(file, ops::format_value(given.value, given.type) + " does not fit f16");
  return half.value.scalar();
}

Expr apply_to_each(const Expr& values, const ir::UnaryFunction& function) {
  return values.type().is_vector() ? ops::map(values, function) : function(values);
}

}  // namespace

Type item_for(const std::string& file, const Type& type) {
  ir::expect_supported(type);
  const Type& payload = type.non_null();
  if (payload.is(LogicalKind::date)) return Type::timestamp(TimeUnit::day);
  if (is_plain_number(payload) || payload.is(LogicalKind::duration) ||
      (payload.is(LogicalKind::timestamp) && payload.logical().zone.empty()))
    return payload.with_origin({});
  io::fail(file,
           fmt::format("the format cannot hold {}\n  hint: it takes bools, integers, floats, dates, "
                       "durations, and timestamps with no zone",
                       payload.to_string()),
           ErrorCode::unsupported);
}

Type meaning_of(const Type& item) { return ir::is_temporal(item) ? Type::nullable(item) : item; }

Expr from_items(const Expr& items) {
  if (!ir::is_temporal(items.type().element())) return items;
  return apply_to_each(items,
                       [](const Expr& x) { return ops::valid_when(x, ir::as_stored(x) != io::kNotATime); });
}

Expr to_items(const std::string& file, const Expr& values, const Type& item) {
  const Type& given = values.type().is_vector() ? values.type().element() : values.type();
  check_converts(file, given, item);
  if (is_plain_number(given)) return values;
  return apply_to_each(values, [&](const Expr& x) { return converted_item(file, x, item); });
}

ir::Scalar to_item(const std::string& file, const ops::Constant& value, const Type& item) {
  check_converts(file, value.type, item);
  const Expr x = ir::variable("x", value.type);
  const Expr body = converted_item(file, x, item);
  const ir::Value found = ir::interpret(ir::Lambda{{x}, body}, std::array{value.value});
  return body.type() == item ? found.scalar() : to_plain_number(file, {found, body.type()}, item);
}

}  // namespace spotweld::jobs

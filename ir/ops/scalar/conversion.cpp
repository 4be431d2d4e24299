#include "ir/ops/scalar/conversion.h"

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/categories.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/time/times.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

bool is_number(const Type& type) { return type.is_scalar() || is_exact(type) || type.is(LogicalKind::f16); }

[[noreturn]] void refuse_conversion(const Type& from, const Type& to) {
  expect_supported(from);
  const bool has_storage = from.is_logical() && to.is_scalar();
  type_error("cast", fmt::format("{} does not convert to {}{}", from.to_string(), to.to_string(),
                                 has_storage ? "\n  hint: storage gives the stored integer" : ""));
}

Expr convert_scalar(Attempt& attempt, const Expr& x, ScalarKind kind) {
  if (is_float(kind)) return cast(kind, x);
  if (kind == boolean) {
    attempt.require_exact((x == 0) | (x == 1));
    return cast(kind, x);
  }
  const Expr narrow = attempt.name(checked_cast(kind, x, OnOverflow::null));
  attempt.require(is_valid(narrow));
  if (is_wide_float(x.type())) attempt.require_exact(unary(UnaryOp::floor, x) == x);
  return payload(narrow);
}

Expr convert_number(Attempt& attempt, const Expr& x, const Type& type) {
  const Type& from = x.type();
  if (from.is(LogicalKind::f16)) return convert_number(attempt, attempt.name(from_half(x)), type);
  if (type.is(LogicalKind::f16)) return to_half(is_wide_float(from) ? x : exact_to_float(x));
  if (from.is_scalar() && type.is_scalar()) return convert_scalar(attempt, x, type.scalar());
  if (is_wide_float(type) || type == boolean)
    return convert_scalar(attempt, attempt.name(exact_to_float(x)), type.scalar());
  if (is_wide_float(from)) return exact_from_float(attempt, attempt.name(cast(f64, x)), type);
  return rescale(attempt, x, type);
}

// `x` is an atom.
Expr convert_payload(Attempt& attempt, const Expr& x, const Type& type) {
  const Type& from = x.type();
  if (from == type) return x;
  if (from.is(LogicalKind::category)) return convert_payload(attempt, attempt.name(category_value(x)), type);
  if (type.is(LogicalKind::category)) {
    const Expr position =
        attempt.name(category_position(convert_payload(attempt, x, type.category_values()), type));
    attempt.require(position >= 0);
    return as(type, cast(i32, position));
  }
  if (is_number(from) && is_number(type)) return convert_number(attempt, x, type);
  const std::optional<Expr> time = is_temporal(type) ? convert_time(attempt, x, type) : std::nullopt;
  if (!time) refuse_conversion(from, type);
  return *time;
}

}  // namespace

std::optional<Type> common_logical_type(const Type& left, const Type& right) {
  if (left == right) return left;
  if (left.is(LogicalKind::category)) return common_logical_type(left.category_values(), right);
  if (right.is(LogicalKind::category)) return common_logical_type(left, right.category_values());
  if (!left.is_logical() && !right.is_logical()) return std::nullopt;
  if (!is_number(left) || !is_number(right) || left == boolean || right == boolean)
    return common_time_type(left, right);
  if (is_exact(left) && is_exact(right)) return common_exact_type(left, right);
  if (is_wide_float(left) || is_wide_float(right)) return is_wide_float(left) ? left : right;
  // As in NumPy, a half beside an integer becomes the least float that holds both.
  const Type& other = left.is(LogicalKind::f16) ? right : left;
  const std::int64_t size = other.is_scalar() ? size_of(other.scalar()) : size_of(i64);
  return size == 1 ? Type::f16() : Type(size == 2 ? f32 : f64);
}

Expr convert(const Expr& value, const Type& wanted, Rounding rounding, OnOverflow on_overflow) {
  const Type& from = value.type();
  const Type& type = wanted.non_null();
  const auto again = [&](const Expr& part, const Type& to) {
    const Expr converted = convert(part, to, rounding, on_overflow);
    return to.is_nullable() ? to_nullable(converted) : converted;
  };
  if (from.non_null() == type) return value;
  if (from.is_nullable())
    return propagate_nulls({value}, [&](const Exprs& one) { return again(one[0], type); });
  if (from.is_vector() && type.is_vector())
    return map(value, [&](const Expr& x) { return again(x, type.element()); });
  if (from.is_structure() && type.is_structure() && from.fields().size() == type.fields().size()) {
    return let("value", value, [&](const Expr& named) {
      Exprs fields;
      for (const Type& field : type.fields()) fields.push_back(again(named[fields.size()], field));
      const Expr plain = tuple(std::move(fields));
      return as(Type::structure(plain.type().fields(), type.field_names()), plain);
    });
  }
  Attempt attempt(rounding);
  const Expr converted = convert_payload(attempt, attempt.name(value), type);
  return attempt.finish("cast", converted, on_overflow);
}

Expr as_key_of(const Expr& value, const Type& type) {
  const Type& from = value.type().non_null();
  const Type& to = type.non_null();
  if (from == to || (!holds(from, Type::Kind::logical) && !holds(to, Type::Kind::logical))) return value;
  if (from.is_structure() && to.is_structure() && from.fields().size() == to.fields().size()) {
    return propagate_nulls({value}, [&](const Exprs& one) {
      Exprs fields;
      for (const Type& field : to.fields()) fields.push_back(as_key_of(one[0][fields.size()], field));
      const Expr plain = tuple(std::move(fields));
      return as(Type::structure(plain.type().fields(), from.field_names()), plain);
    });
  }
  if (!common_logical_type(from, to)) return value;
  if (!to.is(LogicalKind::f16)) return convert(value, to, Rounding::refused, OnOverflow::null);
  // Floats round even where that is refused.
  return propagate_nulls({value}, [&](const Exprs& one) {
    return let("half", convert(one[0], to), [&](const Expr& half) {
      const Expr real = convert(one[0], f64);
      return valid_when(
          half, let("real", real, [&](const Expr& x) { return (convert(half, f64) == x) | is_nan(x); }));
    });
  });
}

Expr is_well_formed(const Expr& value) {
  const Type& type = value.type();
  const LogicalType& logical = type.logical();
  if (type.is(LogicalKind::category))
    return is_within(as_stored(value), integer(std::ssize(logical.categories)));
  // SQL has the time 24:00:00.
  if (type.is(LogicalKind::time))
    return is_within(as_stored(value), integer(ticks_in(TimeUnit::day, logical.unit) + 1));
  if (!type.is(LogicalKind::decimal)) return literal(true);
  WideArithmetic math;
  const Expr fits = math.is_within(math.name(as_stored(value)), power_of_ten(logical.precision) - 1);
  return math.in(fits);
}

Expr storage(const Expr& value) {
  expect_supported(value.type());
  const Type& type = value.type().non_null();
  if (!type.is_logical()) return value;
  const bool is_wide =
      type.is(LogicalKind::i128) || (type.is(LogicalKind::decimal) && !stored_type(type).is_scalar());
  const Type stored = is_wide ? Type::i128() : stored_type(type);
  return as(value.type().is_nullable() ? Type::nullable(stored) : stored, value);
}

}  // namespace spotweld::ir::ops

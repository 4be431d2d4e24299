#include "ir/ops/scalar/checked.h"

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ir/core/error.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/scalar/accumulators.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/logical_operators.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

// The identities of `max` and `min` are a type's ends.
Expr lowest(ScalarKind kind) { return literal(identity(BinaryOp::max, kind)); }
Expr highest(ScalarKind kind) { return literal(identity(BinaryOp::min, kind)); }

ScalarKind widest(ScalarKind kind) { return is_signed(kind) ? i64 : u64; }

struct Outcome {
  Expr value;
  Expr fits;
  std::string description;  ///< With `{0}` and `{1}` for the details.
  Exprs details;
};

Expr settle(std::string_view operation, const Outcome& outcome, OnOverflow on_overflow) {
  if (on_overflow == OnOverflow::null) return valid_when(outcome.value, outcome.fits);
  const Failure failure{ErrorCode::overflow, std::string(operation),
                        outcome.description + " does not fit " + outcome.value.type().to_string()};
  return check(outcome.fits, outcome.value, failure, outcome.details);
}

// The functions that tell whether a result fits read their operands many times.

Expr cast_fits(ScalarKind to, const Expr& x) {
  const ScalarKind from = x.type().scalar();
  if (from == f64 && to == f32) {
    const auto is_infinite = [](const Expr& y) {
      return unary(UnaryOp::abs, y) == highest(y.type().scalar());
    };
    return is_infinite(cast(to, x)) == is_infinite(x);
  }
  if (is_float(to) || from == to || from == boolean) return literal(true);
  if (!is_float(from)) return (cast(from, cast(to, x)) == x) & ((cast(to, x) < 0) == (x < 0));
  // Both limits are zero or powers of two, and so are exact.
  const double beyond = std::ldexp(1.0, static_cast<int>(8 * size_of(to)) - (is_signed(to) ? 1 : 0));
  return (unary(UnaryOp::ceil, x) >= cast(from, lowest(to))) & (x < cast(from, literal(beyond)));
}

// By halves, since a division would be slow, and has no vector form.
Expr unsigned_product_fits(const Expr& x, const Expr& y) {
  const auto low = [](const Expr& z) { return z & 0xFFFF'FFFF; };
  const Expr upper = (x >> 32) * low(y) + low(x) * (y >> 32) + ((low(x) * low(y)) >> 32);
  return (min(x >> 32, y >> 32) | (upper >> 32)) == 0;
}

Expr product_fits(const Expr& x, const Expr& y) {
  const ScalarKind kind = x.type().scalar();
  if (kind == u64) return unsigned_product_fits(x, y);
  if (kind != i64) return cast_fits(kind, cast(widest(kind), x) * cast(widest(kind), y));
  Names names;
  const Expr first = names("magnitude", cast(u64, unary(UnaryOp::abs, x)));
  const Expr second = names("magnitude", cast(u64, unary(UnaryOp::abs, y)));
  const Expr limit = cast(u64, highest(i64)) + cast(u64, (x ^ y) < 0);
  return names.in(unsigned_product_fits(first, second) & (first * second <= limit));
}

// A power that has wrapped is at least its type's whole range away from the estimate.
Expr power_fits(const Expr& x, const Expr& y, const Expr& wrapped) {
  const Expr gap = binary(BinaryOp::pow, cast(f64, x), cast(f64, y)) - cast(f64, wrapped);
  return unary(UnaryOp::abs, gap) <
         literal(std::ldexp(1.0, static_cast<int>(8 * size_of(x.type().scalar())) - 2));
}

Expr result_fits(BinaryOp op, const Expr& x, const Expr& y, const Expr& wrapped) {
  const ScalarKind kind = x.type().scalar();
  if (op == BinaryOp::add) return is_signed(kind) ? ((x ^ wrapped) & (y ^ wrapped)) >= 0 : wrapped >= x;
  if (op == BinaryOp::subtract) return is_signed(kind) ? ((x ^ y) & (x ^ wrapped)) >= 0 : x >= y;
  if (op == BinaryOp::multiply) return product_fits(x, y);
  if (op == BinaryOp::pow) return power_fits(x, y, wrapped);
  return is_signed(kind) ? (x != lowest(kind)) | (y != -1) : literal(true);
}

std::string_view checked_name(BinaryOp op) {
  if (op == BinaryOp::add) return "checked add";
  if (op == BinaryOp::subtract) return "checked subtract";
  if (op == BinaryOp::multiply) return "checked multiply";
  if (op == BinaryOp::pow) return "checked pow";
  ensure(op == BinaryOp::divide, "an operator with no checked form");
  return "checked divide";
}

}  // namespace

Expr checked_binary(BinaryOp op, const Expr& left, const Expr& right, OnOverflow on_overflow) {
  const std::string_view name = checked_name(op);
  if (left.type().non_null().is_logical() || right.type().non_null().is_logical()) {
    return propagate_nulls({left, right}, [&](const Exprs& two) {
      return checked_logical_binary(op, two[0], two[1], on_overflow);
    });
  }
  expect_integer(name, "an operand", left.type().non_null());
  if (left.type().non_null() != right.type().non_null()) {
    type_error(name, fmt::format("the operands are {} and {}; cast one to the other's type",
                                 left.type().to_string(), right.type().to_string()));
  }
  return propagate_nulls({left, right}, [&](const Exprs& two) {
    const Expr& x = two[0];
    const Expr& y = two[1];
    const bool spares_zero = op == BinaryOp::divide && on_overflow == OnOverflow::null;
    const Expr operand = spares_zero ? if_else(y == 0, constant(y.type(), 1), y) : y;
    const bool is_power = op == BinaryOp::pow;
    return let("wrapped", is_power ? integer_power(x, y) : binary(op, x, operand), [&](const Expr& wrapped) {
      const Expr fits = result_fits(op, x, y, wrapped);
      const std::string description =
          is_power ? "{0} to the power {1}" : "{0} " + std::string(name_of(op)) + " {1}";
      return settle(name, {wrapped, spares_zero ? fits & (y != 0) : fits, description, two}, on_overflow);
    });
  });
}

Expr checked_negate(const Expr& operand, OnOverflow on_overflow) {
  expect_integer("checked negate", "the operand", operand.type().non_null());
  return propagate_nulls({operand}, [&](const Exprs& one) {
    const Expr& x = one[0];
    const Expr fits = is_signed(x.type().scalar()) ? x != lowest(x.type().scalar()) : x == 0;
    return settle("checked negate", {unary(UnaryOp::negate, x), fits, "-({0})", one}, on_overflow);
  });
}

Expr checked_abs(const Expr& operand, OnOverflow on_overflow) {
  expect_integer("checked abs", "the operand", operand.type().non_null());
  return propagate_nulls({operand}, [&](const Exprs& one) {
    const Expr& x = one[0];
    if (!is_signed(x.type().scalar())) return on_overflow == OnOverflow::null ? to_nullable(x) : x;
    return settle("checked abs", {unary(UnaryOp::abs, x), x != lowest(x.type().scalar()), "abs({0})", one},
                  on_overflow);
  });
}

Expr checked_cast(ScalarKind kind, const Expr& operand, OnOverflow on_overflow) {
  if (operand.type().non_null().is_logical() && kind != boolean)
    return convert(operand, kind, Rounding::allowed, on_overflow);
  if (!operand.type().non_null().is_scalar() || kind == boolean) {
    type_error("checked cast", fmt::format("takes a scalar to a number, not {} to {}",
                                           operand.type().to_string(), name_of(kind)));
  }
  return propagate_nulls({operand}, [&](const Exprs& one) {
    return settle("checked cast", {cast(kind, one[0]), cast_fits(kind, one[0]), "{0}", one}, on_overflow);
  });
}

Expr checked_sum(const Expr& vector, OnOverflow on_overflow) {
  const Type& element = element_type("checked sum", "the input", vector);
  expect_integer("checked sum", "each element", element.non_null());
  const Accumulator wide = narrow_sum();
  const Expr builders =
      tuple({merger(wide.identity.type(), custom_combiner(wide.identity, wide.combine, true)),
             merger(boolean, BinaryOp::max)});
  const Expr totals = result(for_each(vector, builders, [&](const Expr& b, const Expr&, const Expr& x) {
    const Expr term = let("term", coalesce(x, zero_of(element.non_null())), wide.enter);
    return tuple({merge(b[0], term), merge(b[1], is_valid(x))});
  }));
  return let("totals", totals, [&](const Expr& both) {
    const ScalarKind kind = element.non_null().scalar();
    const Expr sum =
        let("sum", convert(as(Type::i128(), both[0]), kind, Rounding::allowed, OnOverflow::null),
            [&](const Expr& narrow) {
              return settle("checked sum", {payload(narrow), is_valid(narrow), "the sum", {}}, on_overflow);
            });
    return element.is_nullable() ? valid_when(sum, both[1]) : sum;
  });
}

namespace {

void declare_with_policy(Operations& operations, std::string_view prefix, OnOverflow policy,
                         std::string_view otherwise) {
  const auto add = [&](std::string_view signature, std::string_view value, const Build& build) -> Operation& {
    return operations.add_tree(fmt::format("{}{}", prefix, signature),
                               fmt::format("{}, or {} if that does not fit", value, otherwise), build);
  };
  const auto add_binary = [&](std::string_view signature, std::string_view value, BinaryOp op) {
    add(signature, value, [=](const Call& a) {
      return checked_binary(op, a[0], a[1], policy);
    }).literal_role = Role::operand;
  };
  add_binary("add(x, y)", "`x + y`", BinaryOp::add);
  add_binary("subtract(x, y)", "`x - y`", BinaryOp::subtract);
  add_binary("multiply(x, y)", "`x * y`", BinaryOp::multiply);
  add_binary("divide(x, y)", "`x / y`", BinaryOp::divide);
  add_binary("pow(x, y)", "`intpow(x, y)`", BinaryOp::pow);
  add("abs(x)", "`abs(x)`", [=](const Call& a) { return checked_abs(a[0], policy); });
  add("negate(x)", "`-x`", [=](const Call& a) { return checked_negate(a[0], policy); });
  add("sum(v)", "The whole sum", [=](const Call& a) { return checked_sum(a[0], policy); });
}

}  // namespace

void declare_checked(Operations& operations) {
  declare_with_policy(operations, "checked", OnOverflow::fail, "an error");
  declare_with_policy(operations, "try", OnOverflow::null, "null");
}

}  // namespace spotweld::ir::ops

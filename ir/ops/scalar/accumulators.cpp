#include "ir/ops/scalar/accumulators.h"

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "ir/core/logical_type.h"
#include "ir/core/traverse.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/time/intervals.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

constexpr auto kOperators = std::to_array({BinaryOp::add, BinaryOp::multiply, BinaryOp::min, BinaryOp::max});

[[noreturn]] void refuse_aggregate(Aggregate aggregate, const Type& type) {
  expect_supported(type);
  constexpr auto kNames = std::to_array<std::string_view>({"sum", "product", "min", "max", "mean"});
  type_error(kNames.at(static_cast<std::size_t>(aggregate)), "does not take " + type.to_string());
}

Expr call(const UnaryFunction& function, const Expr& operand) { return let("x", operand, function); }

Accumulator plain(BinaryOp op, const Type& type) {
  return {type.is_scalar() ? literal(identity(op, type.scalar())) : logical_identity(op, type),
          std::identity(), [op](const Expr& x, const Expr& y) { return lifted_binary(op, x, y); },
          std::identity()};
}

// Accumulators side by side. `parts` takes a value apart, and `finish` has the struct of their totals.
Accumulator side_by_side(const std::vector<Accumulator>& all,
                         const std::function<Expr(const Expr&, std::size_t)>& part,
                         const UnaryFunction& finish) {
  const auto each = [all](const std::function<Expr(const Accumulator&, std::size_t)>& make) {
    Exprs fields;
    for (const Accumulator& one : all) fields.push_back(make(one, fields.size()));
    return tuple(std::move(fields));
  };
  return {each([](const Accumulator& one, std::size_t) { return one.identity; }),
          [=](const Expr& x) {
            return each([&](const Accumulator& one, std::size_t i) { return call(one.enter, part(x, i)); });
          },
          [=](const Expr& x, const Expr& y) {
            return each([&](const Accumulator& one, std::size_t i) {
              return let("x", x[i], [&](const Expr& first) {
                return let("y", y[i], [&](const Expr& second) { return one.combine(first, second); });
              });
            });
          },
          [=](const Expr& x) {
            return call(finish,
                        each([&](const Accumulator& one, std::size_t i) { return call(one.finish, x[i]); }));
          }};
}

// Floats, as a mantissa from 1 up to 2 and a power of two. A zero, an infinity or a NaN is all mantissa.
constexpr std::int64_t kFractionBits = 52;
constexpr std::int64_t kBias = 1023;

Expr normalised(const Expr& number, const Expr& exponent) {
  Names names;
  const Expr bits = names("bits", bitcast(i64, number));
  const Expr field = names("field", (bits >> kFractionBits) & (2 * kBias + 1));
  const Expr excess = names("excess", if_else(cast(u64, field - 1) < 2 * kBias, field - kBias, integer(0)));
  return names.in(tuple({bitcast(f64, bits - (excess << kFractionBits)), exponent + excess}));
}

Accumulator float_product(const Type& type) {
  const auto enter = [](const Expr& x) {
    Names names;
    const Expr real = names("real", convert(x, f64));
    const Expr is_tiny = names("is_tiny", unary(UnaryOp::abs, real) < literal(0x1p-1000));
    return names.in(normalised(real * if_else(is_tiny, literal(0x1p100), literal(1.0)),
                               if_else(is_tiny, integer(-100), integer(0))));
  };
  const auto finish = [type](const Expr& x) {
    // The first factor is exact, so a subnormal result is rounded once.
    const auto limited = [](const Expr& exponent) { return max(min(exponent, 1000), -1000); };
    const auto power = [](const Expr& exponent) { return bitcast(f64, (exponent + kBias) << kFractionBits); };
    return convert(x[0] * power(limited(x[1])) * power(limited(x[1] - limited(x[1]))), type);
  };
  return {tuple({literal(1.0), integer(0)}), enter,
          [](const Expr& x, const Expr& y) { return normalised(x[0] * y[0], x[1] + y[1]); }, finish};
}

Accumulator float_sum(const Type& type) {
  Accumulator sum = plain(BinaryOp::add, f64);
  sum.enter = [](const Expr& x) { return convert(x, f64); };
  sum.finish = [type](const Expr& x) { return convert(x, type); };
  return sum;
}

// As `narrow_sum`, for wide values. It gives {the sum's low 128 bits, whether that is all of it}.
Accumulator wide_sum() {
  const auto word = [](const Expr& x, std::size_t i) { return as_stored(x)[i]; };
  return side_by_side({narrow_sum(), narrow_sum()}, word, [](const Expr& sums) {
    WideArithmetic math;
    const Expr of_lows = math.name(sums[kLowWord]);
    const Expr upper =
        math.add(math.name(sums[kHighWord]), math.resized(math.name(of_lows[kHighWord]), true));
    const Expr total =
        tuple({tuple({of_lows[kLowWord], math.resized(upper, false)}), math.fits_narrow(upper)});
    return math.in(total);
  });
}

// Gives `finish` the wide sum of what stores the values.
Accumulator stored_sum(std::string_view operation, const Type& type,
                       const std::function<Expr(Attempt&, const Expr&)>& finish) {
  const bool is_wide = !stored_type(type).is_scalar();
  Accumulator sum = is_wide ? wide_sum() : narrow_sum();
  sum.finish = [=, inner = sum.finish](const Expr& x) {
    Attempt attempt;
    const Expr total = attempt.name(inner(x));
    if (is_wide) attempt.require(total[1]);
    const Expr value = finish(attempt, is_wide ? attempt.name(total[0]) : total);
    return attempt.finish(operation, value);
  };
  return sum;
}

Accumulator interval_sum(const UnaryFunction& finish) {
  return side_by_side(
      {narrow_sum(), narrow_sum(), narrow_sum()},
      [](const Expr& x, std::size_t i) { return as_stored(x)[i]; }, finish);
}

Accumulator logical_sum(const Type& type) {
  if (type.is(LogicalKind::f16)) return float_sum(type);
  if (type.is(LogicalKind::interval)) {
    return interval_sum([type](const Expr& sums) {
      Attempt attempt;
      const auto part = [&](IntervalPart which) {
        return attempt.checked_narrow(attempt.name(sums[which]), i64);
      };
      const Expr total =
          make_interval(attempt, {part(kMonths), part(kDays), part(kTicks)}, type.logical().unit);
      return attempt.finish("sum", total);
    });
  }
  if (!is_exact(type) && !type.is(LogicalKind::duration)) refuse_aggregate(Aggregate::sum, type);
  return stored_sum("sum", type, [type](Attempt& attempt, const Expr& total) {
    if (type.is(LogicalKind::duration))
      return as(Type::duration(type.logical().unit), attempt.checked_narrow(total, i64));
    if (type.is(LogicalKind::i128)) return as(Type::i128(), total);
    if (type.logical().precision > kMostNarrowDigits)
      attempt.require(attempt.is_within(total, power_of_ten(kMostDigits) - 1));
    return as(Type::decimal(kMostDigits, type.logical().scale), total);
  });
}

Accumulator checked_integer_sum(const Type& type) {
  Accumulator sum = narrow_sum();
  sum.finish = [type](const Expr& total) {
    const Failure failure{ErrorCode::overflow, "checked sum", "the sum does not fit " + type.to_string()};
    return call([&](const Expr& narrow) { return require(is_valid(narrow), payload(narrow), failure); },
                convert(as(Type::i128(), total), type, Rounding::allowed, OnOverflow::null));
  };
  return sum;
}

bool is_integer_leaf(const Type& leaf) { return leaf.is_scalar() && is_integer(leaf.scalar()); }

// Of a wide sum by a positive i64, toward zero or to the nearest.
WideArithmetic::Division divided(WideArithmetic& math, const Expr& sum, const Expr& count,
                                 bool rounds = false) {
  const Expr is_negative = math.is_negative(sum);
  const Expr half = math.resized(rounds ? math.name(count >> 1) : integer(0), true);
  const auto [whole, rest] =
      math.divide_magnitudes(math.add(math.magnitude(sum), half), math.resized(count, true));
  return {math.negate_if(is_negative, whole), math.negate_if(is_negative, rest)};
}

// What is left of the months goes to the days, and what is left of those to the time.
Expr interval_mean(Attempt& attempt, const Expr& sums, const Expr& count, TimeUnit unit) {
  const auto carry = [&](const Expr& rest, std::int64_t factor, IntervalPart to) {
    return divided(attempt,
                   attempt.add(attempt.name(sums[to]), attempt.multiply(rest, attempt.number(factor, true))),
                   count);
  };
  const auto months = divided(attempt, attempt.name(sums[kMonths]), count);
  const auto days = carry(months.remainder, kDaysInMonth, kDays);
  const auto ticks = carry(days.remainder, ticks_in(TimeUnit::day, unit), kTicks);
  const auto narrow = [&](const WideArithmetic::Division& part) {
    return attempt.checked_narrow(part.quotient, i64);
  };
  return make_interval(attempt, {narrow(months), narrow(days), narrow(ticks)}, unit);
}

Expr time_mean(const Expr& sum, const Expr& count, const Type& type) {
  const LogicalType& logical = type.logical();
  Attempt attempt;
  if (type.is(LogicalKind::interval))
    return attempt.finish("mean", interval_mean(attempt, sum, count, logical.unit));
  const bool is_duration = type.is(LogicalKind::duration);
  const TimeUnit unit = is_duration ? logical.unit : std::max(logical.unit, TimeUnit::microsecond);
  const Expr scaled = attempt.checked_multiply(sum, attempt.number(ticks_in(logical.unit, unit), true));
  const Expr ticks = attempt.checked_narrow(divided(attempt, scaled, count, !is_duration).quotient, i64);
  const Type mean = is_duration                  ? Type::duration(unit)
                    : type.is(LogicalKind::time) ? Type::time(unit)
                                                 : Type::timestamp(unit, logical.zone);
  return attempt.finish("mean", as(mean, ticks));
}

// The mean of nothing is NaN, and for times null.
Accumulator mean_of(const Type& type) {
  const bool is_time = is_temporal(type);
  if (type.is_logical() && !is_time && !is_exact(type) && !is_real(type))
    refuse_aggregate(Aggregate::mean, type);
  const bool is_summed_exactly = type.is_logical() && !is_real(type);
  const Accumulator sum = type.is(LogicalKind::interval) ? interval_sum(std::identity())
                          : is_summed_exactly
                              ? stored_sum("mean", type, [](Attempt&, const Expr& total) { return total; })
                              : float_sum(f64);
  const auto part = [](const Expr& x, std::size_t i) { return i == 0 ? x : integer(1); };
  return side_by_side({sum, plain(BinaryOp::add, i64)}, part, [=](const Expr& both) {
    WideArithmetic math;
    const Expr total = math.name(both[0]);
    const Expr count = math.name(both[1]);
    if (is_time) {
      const Expr mean = time_mean(total, count, type);
      return math.in(if_else(count > 0, to_nullable(mean), null_of(mean.type())));
    }
    const Expr real_count = math.name(cast(f64, count));
    const Expr mean =
        is_summed_exactly ? math.ratio(total, real_count, type.logical().scale) : total / real_count;
    return math.in(mean);
  });
}

Accumulator skipping_nulls(const Accumulator& inner) {
  return {tuple({inner.identity, literal(false)}),
          [=](const Expr& x) {
            return tuple(
                {if_else(is_valid(x), call(inner.enter, payload(x)), refresh(inner.identity)), is_valid(x)});
          },
          [=](const Expr& x, const Expr& y) {
            const Expr both = let("x", x[0], [&](const Expr& first) {
              return let("y", y[0], [&](const Expr& second) { return inner.combine(first, second); });
            });
            return tuple({both, x[1] | y[1]});
          },
          [=](const Expr& x) { return valid_when(call(inner.finish, x[0]), x[1]); }};
}

}  // namespace

Accumulator narrow_sum() {
  const auto widen = [](const Expr& x) {
    WideArithmetic math;
    const Expr wide = math.resized(math.name(as_stored(x)), true);
    return math.in(wide);
  };
  const auto add = [](const Expr& x, const Expr& y) {
    WideArithmetic math;
    const Expr sum = math.add(x, y);
    return math.in(sum);
  };
  return {zero_of(stored_type(Type::i128())), widen, add, std::identity()};
}

bool needs_accumulator(Aggregate aggregate, const Type& type) {
  if (aggregate == Aggregate::min || aggregate == Aggregate::max) return false;
  if (aggregate == Aggregate::mean || holds(type, Type::Kind::logical)) return true;
  if (aggregate == Aggregate::checked_sum) return std::ranges::any_of(leaves(type), is_integer_leaf);
  return aggregate == Aggregate::product && std::ranges::any_of(leaves(type), is_real);
}

Accumulator accumulator_for(Aggregate aggregate, const Type& type) {
  if (type.is_nullable()) return skipping_nulls(accumulator_for(aggregate, type.non_null()));
  if (type.is_structure() || type.is_simd()) {
    std::vector<Accumulator> fields;
    for (const Type& field : child_types(type)) fields.push_back(accumulator_for(aggregate, field));
    return side_by_side(
        fields, [](const Expr& x, std::size_t i) { return as_stored(x)[i]; },
        [type](const Expr& totals) {
          if (type.is_simd()) return as(Type::simd(totals.type().fields()[0].scalar()), totals);
          return as(Type::structure(totals.type().fields(), type.field_names()), totals);
        });
  }
  if (aggregate == Aggregate::checked_sum)
    return is_integer_leaf(type) ? checked_integer_sum(type) : accumulator_for(Aggregate::sum, type);
  if (aggregate == Aggregate::mean) return mean_of(type);
  if (aggregate == Aggregate::product && is_real(type)) return float_product(type);
  if (aggregate == Aggregate::sum && type.is_logical()) return logical_sum(type);
  if (aggregate == Aggregate::product && type.is_logical()) refuse_aggregate(aggregate, type);
  return plain(kOperators.at(static_cast<std::size_t>(aggregate)), type);
}

Expr logical_identity(BinaryOp op, const Type& type) {
  const bool is_least = op == BinaryOp::max;
  const auto end_of = [&](ScalarKind kind) { return literal(identity(op, kind)); };
  const LogicalType& logical = type.logical();
  expect_supported(type);
  if (type.is(LogicalKind::f16)) return to_half(end_of(f32));
  if (type.is(LogicalKind::decimal)) {
    const Int128 most = power_of_ten(logical.precision) - 1;
    return literals(from_int128(is_least ? -most : most, form_of(type) != Form::scalars), type);
  }
  if (type.is(LogicalKind::category) || type.is(LogicalKind::time)) {
    const std::int64_t count = type.is(LogicalKind::time) ? ticks_in(TimeUnit::day, logical.unit) + 1
                                                          : std::ssize(logical.categories);
    return as(type, constant(stored_type(type), is_least ? 0 : count - 1));
  }
  if (form_of(type) == Form::scalars) return as(type, end_of(stored_kind(type)));
  Exprs words;
  for (const Type& word : child_types(type)) words.push_back(end_of(word.scalar()));
  return as(type, tuple(std::move(words)));
}

}  // namespace spotweld::ir::ops

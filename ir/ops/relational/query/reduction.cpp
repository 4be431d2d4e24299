#include "ir/ops/relational/query/reduction.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/relational/query/holistic.h"
#include "ir/ops/relational/query/symbols.h"
#include "ir/ops/scalar/accumulators.h"
#include "ir/ops/scalar/conversion.h"

namespace spotweld::ir::ops {
namespace {

bool has_parameter(const Measure& measure) {
  return measure.function == AggregateFunction::quantile || measure.function == AggregateFunction::string_agg;
}

Exprs row_arguments(const Measure& measure) {
  return {measure.arguments.begin(), measure.arguments.end() - (has_parameter(measure) ? 1 : 0)};
}

// Nothing if every row does.
std::optional<Expr> whether_row_counts(const Measure& measure) {
  std::optional<Expr> counts;
  for (const Expr& argument : row_arguments(measure)) {
    if (argument.type().is_nullable()) counts = counts ? *counts & is_valid(argument) : is_valid(argument);
  }
  if (!measure.filter) return counts;
  const Expr passes = is_true("filter", *measure.filter);
  return counts ? logical_and(passes, *counts) : passes;
}

bool is_never_null(const Measure& measure) {
  return measure.function == AggregateFunction::count || measure.function == AggregateFunction::sum0;
}

Expr as_real(const Expr& x) { return convert(x, ScalarKind::f64); }

// A wide integer in a plain integer type.
Expr fitted(const Expr& wide, ScalarKind kind, IntegerOverflow policy, std::string_view operation) {
  const Expr wrapped = cast(kind, wide[kLowWord]);
  if (policy == IntegerOverflow::wrap) return wrapped;
  Attempt attempt;
  const Expr narrow = attempt.checked_narrow(attempt.name(wide), kind);
  if (policy == IntegerOverflow::fail) return attempt.finish(operation, narrow);
  const Expr nearest = if_else(wide[kHighWord] < 0, literal(identity(BinaryOp::max, kind)),
                               literal(identity(BinaryOp::min, kind)));
  return if_else(is_valid(attempt.finish(operation, narrow, OnOverflow::null)), wrapped, nearest);
}

// A decimal rounds halves away from zero, and an integer drops its fraction.
Expr exact_mean(const Expr& sum, int scale, const Expr& count, const Type& type) {
  const bool is_decimal = type.is(LogicalKind::decimal);
  const int wanted = is_decimal ? type.logical().scale : 0;
  Attempt attempt;
  const auto scaled = [&](const Expr& x, int digits) {
    return digits <= 0 ? x : attempt.checked_multiply(x, attempt.number(power_of_ten(digits), true));
  };
  const Expr dividend = scaled(attempt.name(sum), wanted - scale);
  const Expr divisor = scaled(attempt.resized(attempt.name(count), true), scale - wanted);
  const auto [whole, rest] = attempt.divide_magnitudes(attempt.magnitude(dividend), divisor);
  const Expr rounds_up = is_decimal
                             ? attempt.compare(BinaryOp::greater_equal, attempt.add(rest, rest), divisor)
                             : literal(false);
  const Expr quotient =
      attempt.negate_if(attempt.is_negative(dividend), attempt.add(whole, attempt.resized(rounds_up, true)));
  return attempt.finish("mean", as(Type::decimal(kMostDigits, wanted), quotient));
}

/// Adds the totals of one measure. Each method gives the function from the totals to a value, which is asked
/// only if some row has counted.
class MeasureTotals {
 public:
  MeasureTotals(Totals& totals, const Measure& measure)
      : totals_(totals), measure_(measure), counts_(whether_row_counts(measure)) {}

  [[nodiscard]] bool skips_rows() const { return counts_.has_value(); }

  UnaryFunction count() {
    Exprs operands;
    std::ranges::copy_if(measure_.arguments, std::back_inserter(operands),
                         [](const Expr& one) { return one.type().is_nullable(); });
    operands.push_back(measure_.filter.value_or(no_filter()));
    return field_reader(totals_.add("count", operands, [&] {
      return plain(BinaryOp::add, cast(ScalarKind::i64, counts_.value_or(literal(true))));
    }));
  }

  UnaryFunction value() {
    switch (measure_.function) {
      case AggregateFunction::count:
        return count();
      case AggregateFunction::sum:
      case AggregateFunction::sum0:
        return sum();
      case AggregateFunction::mean:
        return mean();
      case AggregateFunction::product:
        return product();
      case AggregateFunction::min:
      case AggregateFunction::bool_and:
        return extreme(BinaryOp::min);
      case AggregateFunction::max:
      case AggregateFunction::bool_or:
        return extreme(BinaryOp::max);
      case AggregateFunction::first:
      case AggregateFunction::last:
        return end_value();
      case AggregateFunction::corr:
        return correlation();
      default:
        return variance();
    }
  }

 private:
  static const Expr& no_filter() {
    static const Expr none = literal(true);
    return none;
  }
  static UnaryFunction field_reader(std::size_t position) {
    return [position](const Expr& totals) { return totals[position]; };
  }
  static Total plain(BinaryOp op, const Expr& term) {
    return {term, literal(identity(op, term.type().scalar())),
            [op](const Expr& x, const Expr& y) { return binary(op, x, y); }, op};
  }

  [[nodiscard]] Expr argument(std::size_t position = 0) const {
    return payload(measure_.arguments[position]);
  }
  [[nodiscard]] const Type& given() const { return measure_.arguments[0].type().non_null(); }
  [[nodiscard]] bool takes_integers() const { return given().is_scalar() && !is_real(given()); }

  [[nodiscard]] ScalarKind integer_result() const {
    const std::optional<Type> asked = measure_.type ? std::optional(measure_.type->non_null()) : std::nullopt;
    if (asked && asked->is_scalar() && is_integer(asked->scalar())) return asked->scalar();
    return is_integer(given().scalar()) && !is_signed(given().scalar()) ? ScalarKind::u64 : ScalarKind::i64;
  }

  UnaryFunction add(std::string_view kind, Total total) {
    Exprs operands = measure_.arguments;
    operands.push_back(measure_.filter.value_or(no_filter()));
    return field_reader(totals_.add(kind, operands, [&] {
      if (counts_) total.term = if_else(*counts_, total.term, total.identity);
      return total;
    }));
  }

  UnaryFunction add(std::string_view kind, const Accumulator& accumulator, const Expr& x) {
    const UnaryFunction state =
        add(kind, {let("x", x, accumulator.enter), accumulator.identity, accumulator.combine, {}});
    return [=](const Expr& totals) { return let("total", state(totals), accumulator.finish); };
  }

  UnaryFunction real_sum() { return add("real sum", plain(BinaryOp::add, as_real(argument()))); }

  // Of plain integers, as a wide one.
  UnaryFunction integer_sum(bool may_wrap) {
    if (size_of(given().scalar()) == size_of(ScalarKind::i64) && !may_wrap)
      return add("wide sum", narrow_sum(), argument());
    const UnaryFunction narrow = add("sum", plain(BinaryOp::add, cast(ScalarKind::i64, argument())));
    return [=](const Expr& totals) {
      return tuple({cast(ScalarKind::u64, narrow(totals)), narrow(totals) >> 63});
    };
  }

  UnaryFunction sum() {
    if (is_real(given())) return real_sum();
    if (!takes_integers()) return add("sum", accumulator_for(Aggregate::sum, given()), argument());
    const IntegerOverflow policy = measure_.on_overflow;
    const UnaryFunction wide = integer_sum(policy == IntegerOverflow::wrap);
    if (measure_.type && measure_.type->non_null().is_logical() && policy != IntegerOverflow::wrap)
      return [=](const Expr& totals) { return as(Type::i128(), wide(totals)); };
    return [=, kind = integer_result()](const Expr& totals) {
      return fitted(wide(totals), kind, policy, "sum");
    };
  }

  UnaryFunction mean() {
    if (is_temporal(given())) return add("mean", accumulator_for(Aggregate::mean, given()), argument());
    const UnaryFunction rows = count();
    const bool is_exact_wanted = measure_.type && is_exact(measure_.type->non_null()) && is_exact(given());
    if (is_real(given()) || (takes_integers() && !is_exact_wanted)) {
      return [=, total = real_sum()](const Expr& totals) { return total(totals) / as_real(rows(totals)); };
    }
    const UnaryFunction total = takes_integers() ? integer_sum(false) : sum();
    const int scale = given().is_logical() ? given().logical().scale : 0;
    return [=, type = measure_.type](const Expr& totals) {
      const Expr words = as_stored(total(totals));
      if (is_exact_wanted) return exact_mean(words, scale, rows(totals), type->non_null());
      WideArithmetic math;
      const Expr wide = math.name(words);
      const Expr ratio = math.ratio(wide, math.name(as_real(rows(totals))), scale);
      return math.in(ratio);
    };
  }

  // Beside the product of integers, which wraps, that of floats shows whether it has.
  UnaryFunction product() {
    if (!takes_integers())
      return add("product", accumulator_for(Aggregate::product, ScalarKind::f64), as_real(argument()));
    const UnaryFunction low = add("product", plain(BinaryOp::multiply, cast(ScalarKind::u64, argument())));
    const UnaryFunction size =
        add("size", accumulator_for(Aggregate::product, ScalarKind::f64), as_real(argument()));
    return [=, kind = integer_result(), policy = measure_.on_overflow](const Expr& totals) {
      const Expr laps = (size(totals) - as_real(low(totals))) * literal(0x1p-64);
      const Expr high = cast(ScalarKind::i64, unary(UnaryOp::floor, laps + literal(0.5)));
      return fitted(tuple({low(totals), high}), kind, policy, "product");
    };
  }

  // The operator `max` already lets NaN win.
  UnaryFunction extreme(BinaryOp op) {
    const std::string_view kind = name_of(op);
    if (stored_type(given()).is_scalar() && !(is_real(given()) && op == BinaryOp::min)) {
      Total total = plain(op, as_stored(argument()));
      return [state = add(kind, std::move(total)), type = given()](const Expr& totals) {
        return with_origins(type, state(totals));
      };
    }
    if (!is_real(given()))
      return add(kind, accumulator_for(op == BinaryOp::min ? Aggregate::min : Aggregate::max, given()),
                 argument());
    const Expr nan = cast(given().scalar(), literal(std::numeric_limits<double>::quiet_NaN()));
    return add(kind, {argument(),
                      nan,
                      [](const Expr& x, const Expr& y) {
                        return if_else(is_nan(x), y, if_else(is_nan(y), x, min(x, y)));
                      },
                      {}});
  }

  UnaryFunction end_value() {
    const bool is_first = measure_.function == AggregateFunction::first;
    const auto combine = [is_first](const Expr& x, const Expr& y) {
      return is_first ? if_else(is_valid(x), x, y) : if_else(is_valid(y), y, x);
    };
    const UnaryFunction state =
        add(is_first ? "first" : "last", {to_nullable(argument()), null_of(given()), combine, {}, false});
    return [=](const Expr& totals) { return payload(state(totals)); };
  }

  // {count, the mean of each argument, the sum of the products of deviations for each of `pairs`}, combined
  // as Chan, Golub and LeVeque do. No two large numbers are subtracted.
  UnaryFunction moments(const std::vector<std::array<std::size_t, 2>>& pairs) {
    const std::size_t means = measure_.arguments.size();
    Exprs term = {literal(1.0)};
    for (std::size_t i = 0; i < means; ++i) term.push_back(as_real(argument(i)));
    // Zero, but NaN of an infinity or a NaN.
    for (const auto& [i, k] : pairs) term.push_back(term[1 + i] * 0 * term[1 + k] + 0);
    const auto combine = [=](const Expr& x, const Expr& y) {
      const Expr rows = x[0] + y[0];
      const Expr share = y[0] / rows;
      Exprs gaps;
      Exprs both = {rows};
      for (std::size_t i = 1; i <= means; ++i) both.push_back(x[i] + gaps.emplace_back(y[i] - x[i]) * share);
      for (const auto& [i, k] : pairs)
        both.push_back(x[both.size()] + y[both.size()] + gaps[i] * gaps[k] * x[0] * share);
      return if_else(x[0] == 0, y, if_else(y[0] == 0, x, tuple(both)));
    };
    return add("moments", {tuple(term), zero_of(tuple(term).type()), combine, {}});
  }

  UnaryFunction variance() {
    using enum AggregateFunction;
    const bool is_sample = measure_.function == var_samp || measure_.function == std_samp;
    const bool takes_root = measure_.function == std_samp || measure_.function == std_pop;
    return [=, state = moments({{0, 0}})](const Expr& totals) {
      const Expr own = state(totals);
      const Expr square = own[2] / (own[0] - (is_sample ? 1 : 0));
      const Expr spread = takes_root ? unary(UnaryOp::sqrt, square) : square;
      return is_sample ? valid_when(spread, own[0] > 1) : spread;
    };
  }

  UnaryFunction correlation() {
    return [state = moments({{0, 0}, {1, 1}, {0, 1}})](const Expr& totals) {
      const Expr own = state(totals);
      return min(max(own[5] / (unary(UnaryOp::sqrt, own[3]) * unary(UnaryOp::sqrt, own[4])), -1), 1);
    };
  }

  Totals& totals_;
  const Measure& measure_;
  std::optional<Expr> counts_;
};

void expect_arguments(const Measure& measure) {
  using enum AggregateFunction;
  const AggregateFunction function = measure.function;
  const std::string_view name = function_name(function);
  const std::size_t wanted = function == corr || has_parameter(measure) ? 2 : 1;
  if (function != AggregateFunction::count && measure.arguments.size() != wanted)
    type_error(name, fmt::format("takes {} argument(s), not {}", wanted, measure.arguments.size()));
  for (const Expr& argument : row_arguments(measure)) {
    const Type& type = argument.type().non_null();
    expect_comparable(name, type, type);
    const bool is_number = type.is_scalar() || is_exact(type) || is_real(type);
    const bool adds =
        function == AggregateFunction::sum || function == sum0 || function == AggregateFunction::mean;
    const bool fits = function == bool_and || function == bool_or ? type == ScalarKind::boolean
                      : function == string_agg                    ? type.is_string()
                      : adds                                      ? is_number || is_temporal(type)
                      : function == product || (function >= var_samp && function <= corr) ? is_number
                                                                                          : true;
    if (!fits) type_error(name, "does not take " + type.to_string());
  }
  for (const SortKey& key : measure.order) expect_comparable(name, key.value.type(), key.value.type());
}

// The result in the type that was asked for, and null unless `has_rows`.
Expr finished(const Measure& measure, const Expr& value, const std::optional<Expr>& has_rows) {
  const Expr typed = measure.type ? convert(value, *measure.type) : value;
  if (!has_rows || is_never_null(measure)) return typed;
  if (!traits(typed).may_fail && !traits(typed).has_loop) return valid_when(typed, *has_rows);
  return if_else(*has_rows, to_nullable(typed), null_of(typed.type()));
}

}  // namespace

std::string_view function_name(AggregateFunction function) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"count",   "sum",  "sum0",     "mean",     "product",  "min",       "max",
       "first",   "last", "bool_and", "bool_or",  "var_samp", "var_pop",   "std_samp",
       "std_pop", "corr", "median",   "quantile", "mode",     "string_agg"});
  return kNames.at(static_cast<std::size_t>(function));
}

Type type_of(const Measure& measure, bool may_be_empty) {
  expect_arguments(measure);
  if (!has_totals(measure) || needs_distinct_rows(measure))
    return reduce_elements(measure, variable("elements", Type::vector(element_of(measure).type())),
                           may_be_empty)
        .type();
  Totals totals;
  const UnaryFunction finish = add_totals(totals, measure, may_be_empty);
  return finish(totals.term()).type();
}

Exprs operands_of(const Measure& measure) {
  Exprs operands = measure.arguments;
  for (const SortKey& key : measure.order) operands.push_back(key.value);
  if (measure.filter) operands.push_back(*measure.filter);
  return operands;
}

Measure with_operands(Measure measure, const Exprs& operands) {
  auto next = operands.begin();
  for (Expr& argument : measure.arguments) argument = *next++;
  for (SortKey& key : measure.order) key.value = *next++;
  if (measure.filter) measure.filter = *next;
  return measure;
}

bool has_totals(const Measure& measure) {
  using enum AggregateFunction;
  if (measure.function >= median) return false;
  if (measure.function == first || measure.function == last)
    return measure.order.empty() && is_flat(measure.arguments[0].type());
  if (measure.function != AggregateFunction::min && measure.function != AggregateFunction::max) return true;
  const Type& type = measure.arguments[0].type().non_null();
  return is_single(type) && !type.is(LogicalKind::f16);
}

bool needs_distinct_rows(const Measure& measure) {
  const bool picks =
      measure.function >= AggregateFunction::min && measure.function <= AggregateFunction::bool_or;
  return measure.is_distinct && !picks;
}

UnaryFunction add_totals(Totals& totals, const Measure& measure, bool may_be_empty) {
  MeasureTotals own(totals, measure);
  const UnaryFunction value = own.value();
  const UnaryFunction rows =
      !is_never_null(measure) && (may_be_empty || own.skips_rows()) ? own.count() : nullptr;
  return [=](const Expr& all) {
    return finished(measure, value(all), rows ? std::optional(rows(all) > 0) : std::nullopt);
  };
}

Expr element_of(const Measure& measure) {
  Exprs fields;
  for (const Expr& argument : row_arguments(measure)) fields.push_back(payload(argument));
  for (const SortKey& key : measure.order) fields.push_back(key.value);
  const Expr element = tuple(std::move(fields));
  const std::optional<Expr> counts = whether_row_counts(measure);
  if (!counts) return element;
  return measure.filter ? if_else(*counts, to_nullable(element), null_of(element.type()))
                        : valid_when(element, *counts);
}

Measure over_element(const Measure& measure, const Expr& element) {
  Measure other = measure;
  const Expr fields = payload(element);
  std::size_t next = 0;
  for (const std::size_t count = row_arguments(measure).size(); next < count; ++next)
    other.arguments[next] = fields[next];
  for (SortKey& key : other.order) key.value = fields[next++];
  other.is_distinct = false;
  other.filter = element.type().is_nullable() ? std::optional(is_valid(element)) : std::nullopt;
  return other;
}

Expr reduce_elements(const Measure& measure, const Expr& elements, bool may_be_empty) {
  const Expr counted = needs_distinct_rows(measure) ? unique(drop_nulls(elements)) : drop_nulls(elements);
  const bool may_lack_rows = may_be_empty || elements.type().element().is_nullable();
  if (!has_totals(measure)) {
    return finished(measure, holistic_value(measure, counted),
                    may_lack_rows ? std::optional(length(counted) > 0) : std::nullopt);
  }
  const Expr element = variable("element", counted.type().element());
  Totals totals;
  const UnaryFunction finish = add_totals(totals, over_element(measure, element), may_lack_rows);
  const Expr term = totals.term();
  const Expr terms = map(counted, [&](const Expr& x) { return Substitution({{element, x}})(term); });
  return finish(collect(terms, merger(term.type(), totals.combiner())));
}

}  // namespace spotweld::ir::ops

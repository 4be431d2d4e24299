#include "ir/ops/relational/query/holistic.h"

#include <functional>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/relational/query/row_order.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sorting.h"

namespace spotweld::ir::ops {
namespace {

// The element that is left if each in turn takes the place of the best so far, where it `beats` that.
Expr best_of(const Expr& vector, const BinaryFunction& beats) {
  const auto step = [&](const Expr& state) {
    const Expr next = state[1];
    const Expr best = if_else(beats(lookup(vector, next), lookup(vector, state[0])), next, state[0]);
    return tuple({tuple({best, next + 1}), next + 1 < length(vector)});
  };
  return lookup(vector, iterate(tuple({integer(0), integer(0)}), step)[0]);
}

Expr first_fields(const Expr& elements) {
  return map(elements, [](const Expr& element) { return element[0]; });
}

// Of two elements, by the sort keys that follow the argument.
Expr compare_by_order(const Measure& measure, const Expr& left, const Expr& right) {
  return compare_keys(measure.order, left, right, 1);
}

Expr quantile_of(const Expr& values, const Expr& fraction) {
  const Type& type = values.type().element();
  const Type& given = fraction.type().non_null();
  if (!given.is_scalar() && !is_exact(given))
    type_error("quantile", "the fraction must be a number, not " + given.to_string());
  const Expr q = convert(value_or_error(fraction), ScalarKind::f64);
  const Failure outside{ErrorCode::invalid_value, "quantile", "the fraction {0} is outside 0 to 1"};
  const Expr place =
      require((q >= 0) & (q <= 1), q, outside, {q}) * cast(ScalarKind::f64, length(values) - 1);
  const Expr rank = cast(ScalarKind::i64, place);
  const Expr near = slice(sort_by(values, std::identity()), rank, integer(2));
  const Expr lower = lookup(near, integer(0));
  if (type == ScalarKind::boolean || (!type.is_scalar() && !is_exact(type) && !is_real(type))) return lower;
  const Expr low = convert(lower, ScalarKind::f64);
  const Expr high = convert(lookup(near, length(near) - 1), ScalarKind::f64);
  const Expr share = place - cast(ScalarKind::f64, rank);
  return if_else((share == 0) | (low == high), low, low * (literal(1.0) - share) + high * share);
}

Expr mode_of(const Expr& values) {
  const Expr ones = map(values, [](const Expr& x) { return tuple({x, integer(1)}); });
  const Expr counts =
      entries(collect(ones, dictmerger(values.type().element(), ScalarKind::i64, BinaryOp::add)));
  return best_of(counts, [](const Expr& x, const Expr& y) {
    return if_else(x[1] == y[1], compare(x[0], y[0]) < 0, x[1] > y[1]);
  })[0];
}

Expr joined_strings(const Expr& texts, const Expr& separator) {
  if (!separator.type().non_null().is_string())
    type_error("string_agg", "the separator must be a string, not " + separator.type().to_string());
  const Expr between = as_stored(coalesce(separator, zero_of(Type::string())));
  const auto add = [&](const Expr& b, const Expr& i, const Expr& text) {
    return merge_all(as_stored(text), merge_all(slice(between, integer(0), min(i, 1) * length(between)), b));
  };
  return as(Type::string(), result(for_each(texts, appender(ScalarKind::u8), add)));
}

}  // namespace

Expr holistic_value(const Measure& measure, const Expr& elements) {
  using enum AggregateFunction;
  const auto best = [&](const BinaryFunction& beats) { return best_of(elements, beats)[0]; };
  const auto by_order = std::bind_front(compare_by_order, std::cref(measure));
  switch (measure.function) {
    case AggregateFunction::min:
      return best([](const Expr& x, const Expr& y) { return compare(x[0], y[0]) < 0; });
    case AggregateFunction::max:
      return best([](const Expr& x, const Expr& y) { return compare(x[0], y[0]) > 0; });
    case first:
      return best([&](const Expr& x, const Expr& y) { return by_order(x, y) < 0; });
    case last:
      return best([&](const Expr& x, const Expr& y) { return by_order(x, y) >= 0; });
    case median:
      return quantile_of(first_fields(elements), literal(0.5));
    case quantile:
      return quantile_of(first_fields(elements), measure.arguments[1]);
    case mode:
      return mode_of(first_fields(elements));
    default:
      return joined_strings(first_fields(measure.order.empty() ? elements : sort(elements, by_order)),
                            measure.arguments[1]);
  }
}

}  // namespace spotweld::ir::ops

// SQL's comparisons of one value with several.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/analysis/constants.h"
#include "ir/data/elements.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {
namespace {
namespace comparisons {

/// Up to so many choices are compared in turn, which is faster than hashing.
constexpr std::size_t kMostCompared = 8;

// A constant in the type of the value that it stands beside, if it has a meaning there.
Expr beside(const Expr& choice, const Expr& value) {
  const Type& type = value.type().non_null();
  if (choice.type().non_null() == type) return choice;
  const std::optional<Scalar> number = known_scalar(choice);
  if (number && type.is_scalar() && number->kind != ScalarKind::boolean && fits(*number, type.scalar()))
    return number_input(ir::convert(*number, type.scalar()));
  std::optional<Constant> given;
  if (const std::optional<std::string> text = constant_text(choice))
    given = {parse_value(*text, Type::string()), Type::string()};
  else if (const std::optional<Value> known = constant_payload(choice); known && is_single(choice.type()))
    given = {*known, choice.type()};
  if (!given || !type.is_logical()) return choice;
  const Constant meant = adopt(*given, type, Role::peer).value_or(*given);
  return input(meant.value, meant.type);
}

// In the total order, where a NaN equals a NaN and follows every number.
Expr holds(BinaryOp op, const Expr& left, const Expr& right) {
  return propagate_nulls({left, right}, [&](const Exprs& two) {
    const Type& type = two[0].type();
    if (!type.is_scalar() || !is_float(type.scalar())) return lifted_binary(op, two[0], two[1]);
    if (op == BinaryOp::equal) return is_not_distinct(two[0], two[1]);
    return is_not(comes_after(two[0], two[1], Direction::ascending));
  });
}

// The halves are joined, so that a long list makes no deep chain.
Expr equals_any(const Expr& value, std::span<const Expr> choices) {
  if (choices.size() == 1) return holds(BinaryOp::equal, value, choices[0]);
  const std::size_t half = choices.size() / 2;
  return lifted_binary(BinaryOp::bit_or, equals_any(value, choices.first(half)),
                       equals_any(value, choices.subspan(half)));
}

Expr is_in_set(const Expr& value, const Expr& choices) {
  const Type& element = choices.type().element();
  const Expr key = as_key_of(value, element.non_null());
  const Expr position = find(key_set(drop_nulls(choices)), coerce(payload(key), element.non_null()));
  const Expr is_found = is_valid(key) & (position >= 0);
  if (!element.is_nullable() && !value.type().is_nullable()) return is_found;
  const Expr has_no_null = element.is_nullable() ? count_if(choices, is_null) == 0 : literal(true);
  return valid_when(is_found, is_found | (has_no_null & (is_valid(value) | (length(choices) == 0))));
}

Expr is_in(const Expr& value, const Expr& choices) {
  const Type& element = element_type("isin", "the second argument", choices);
  expect_comparable("isin", value.type(), element);
  if (const auto* written = choices.as<MakeVector>();
      written != nullptr && written->values.size() <= kMostCompared)
    return equals_any(value, written->values);
  return is_in_set(value, choices);
}

Expr is_one_of(const Call& a) {
  Exprs choices;
  for (const Expr& choice : std::span(a.values).subspan(1)) {
    expect_comparable("oneof", a[0].type(), choices.emplace_back(beside(choice, a[0])).type());
  }
  const Type& type = a[0].type().non_null();
  std::vector<Value> constants;
  Exprs others;
  for (const Expr& choice : choices) {
    const std::optional<Value> known =
        choice.type().non_null() == type ? constant_payload(choice) : std::nullopt;
    if (known)
      constants.push_back(*known);
    else
      others.push_back(choice);
  }
  if (constants.size() <= kMostCompared) return equals_any(a[0], choices);
  const Expr found = is_in_set(a[0], input(make_vector(type, constants), Type::vector(type)));
  return others.empty() ? found : lifted_binary(BinaryOp::bit_or, found, equals_any(a[0], others));
}

Expr index_in(const Call& a) {
  return to_nullable(propagate_nulls(a.values, [&](const Exprs& two) {
    expect_comparable("index_in", two[0].type(), element_type("index_in", "the list", two[1]));
    const auto step = [&](const Expr& b, const Expr& i, const Expr& x) {
      const Expr is_equal = a.chooses("nan", "equal") ? holds(BinaryOp::equal, two[0], x)
                                                      : lifted_binary(BinaryOp::equal, two[0], x);
      return if_else(is_true("index_in", is_equal), merge(b, i), b);
    };
    const Expr first = result(for_each(two[1], merger(ScalarKind::i64, BinaryOp::min), step));
    return valid_when(first, first < length(two[1]));
  }));
}

Expr is_between(const Expr& value, const Expr& low, const Expr& high) {
  return lifted_binary(BinaryOp::bit_and, holds(BinaryOp::less_equal, beside(low, value), value),
                       holds(BinaryOp::less_equal, value, beside(high, value)));
}

Expr extreme_of(std::string_view operation, Exprs values, bool is_least) {
  const auto typed = std::ranges::find_if(values, [](const Expr& one) { return !known_value(one); });
  const Expr model = typed != values.end() ? *typed : values[0];
  for (Expr& value : values)
    expect_comparable(operation, model.type(), (value = beside(value, model)).type());
  Expr best = values[0];
  for (const Expr& value : std::span(values).subspan(1)) {
    const Exprs two = unify({best, value});
    const Expr stays = holds(BinaryOp::less_equal, two[is_least ? 0 : 1], two[is_least ? 1 : 0]);
    const Expr chosen = if_else(is_true(operation, stays) | is_null(two[1]), two[0], two[1]);
    best = best.type().is_nullable() && value.type().is_nullable() ? chosen : payload(chosen);
  }
  return best;
}

}  // namespace comparisons
}  // namespace

void declare_comparisons(Operations& operations) {
  operations.add("oneof(x, choices...)", "SQL's `x IN (choices)`", comparisons::is_one_of);
  operations.add("isin(x, v)", "The same, for the elements of a vector", comparisons::is_in);
  operations.add("index_in(x, v, nan: equal|unequal)",
                 "The position of the first element that equals `x`, or null", comparisons::index_in);
  operations.add("between(x, low, high)", "`low <= x` and `x <= high`", comparisons::is_between);
  operations.add("least(xs...)", "The least of those that are not null",
                 [](const Call& a) { return comparisons::extreme_of("least", a.values, true); });
  operations.add("greatest(xs...)", "The greatest of those that are not null",
                 [](const Call& a) { return comparisons::extreme_of("greatest", a.values, false); });
}

}  // namespace spotweld::ir::ops

#include "ir/ops/scalar/ordering.h"

#include <cstddef>
#include <functional>
#include <optional>

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/logical_operators.h"

namespace spotweld::ir::ops {
namespace {

constexpr ScalarKind kOrder = ScalarKind::i32;

Expr tie() { return constant(kOrder, 0); }

// Gives `use` two atoms of one type.
Expr with_operands(std::string_view operation, const Expr& left, const Expr& right,
                   const BinaryFunction& use) {
  expect_comparable(operation, left.type(), right.type());
  Exprs both = unify({left, right});
  for (Expr& one : both) one = one.type().is_logical() ? order_key(one) : one;
  Names names;
  const Expr first = names("left", both[0]);
  const Expr second = names("right", both[1]);
  return names.in(use(first, second));
}

Expr scalar_after(const Expr& left, const Expr& right, Direction direction) {
  const Expr after = direction == Direction::ascending ? left > right : left < right;
  return is_float(left.type().scalar()) ? after | (is_nan(left) > is_nan(right)) : after;
}

Expr compare_fields(const Expr& left, const Expr& right, Direction direction) {
  std::optional<Expr> later;
  for (std::size_t i = left.type().fields().size(); i-- > 0;) {
    const Expr order = compare(left[i], right[i], direction);
    later = !later
                ? order
                : let("order", order, [&](const Expr& first) { return if_else(first == 0, *later, first); });
  }
  return later.value_or(tie());
}

Expr compare_elements(const Expr& left, const Expr& right, Direction direction) {
  return iterate(tuple({integer(0), tie()}), [&](const Expr& state) {
    const Expr i = state[0];
    const Expr go_on = let("order", compare(lookup(left, i), lookup(right, i), direction),
                           [&](const Expr& order) { return tuple({tuple({i + 1, order}), order == 0}); });
    const Expr stop = tuple({tuple({i, compare(length(left), length(right), direction)}), literal(false)});
    return if_else(i < min(length(left), length(right)), go_on, stop);
  })[1];
}

// Guards `second` only if it could cost more than the branch.
Expr both(const Expr& first, const Expr& second) {
  return traits(second).has_loop ? logical_and(first, second) : first & second;
}

Expr equal_elements(const Expr& left, const Expr& right) {
  const Expr all_equal = merger(ScalarKind::boolean, BinaryOp::min);
  return result(for_each(zip({left, right}), all_equal, [](const Expr& b, const Expr&, const Expr& pair) {
    return merge(b, is_not_distinct(field(pair, 0), field(pair, 1)));
  }));
}

}  // namespace

void expect_comparable(std::string_view operation, const Type& left, const Type& right) {
  expect_supported(left);
  const std::optional<Type> type = common_type(left, right);
  if (!type || holds_builder(*type) || holds(*type, Type::Kind::dictionary))
    type_error(operation, fmt::format("cannot compare {} with {}", left.to_string(), right.to_string()));
}

Expr compare(const Expr& left, const Expr& right, Direction direction) {
  return with_operands("compare", left, right, [&](const Expr& x, const Expr& y) {
    const Type& type = x.type();
    if (type.is_scalar())
      return cast(kOrder, scalar_after(x, y, direction)) - cast(kOrder, scalar_after(y, x, direction));
    if (type.is_nullable()) {
      return if_else(is_valid(x) & is_valid(y), compare(payload(x), payload(y), direction),
                     cast(kOrder, is_valid(y)) - cast(kOrder, is_valid(x)));
    }
    if (type.is_structure()) return compare_fields(x, y, direction);
    if (type == Type::vector(ScalarKind::u8))
      return direction == Direction::ascending ? compare_bytes(x, y) : compare_bytes(y, x);
    if (type.is_vector()) return compare_elements(x, y, direction);
    return compare(as_stored(x), as_stored(y), direction);
  });
}

Expr comes_after(const Expr& left, const Expr& right, Direction direction) {
  return with_operands("compare", left, right, [&](const Expr& x, const Expr& y) {
    return x.type().is_scalar() ? scalar_after(x, y, direction) : compare(x, y, direction) > 0;
  });
}

Expr is_not_distinct(const Expr& left, const Expr& right) {
  return with_operands("notdistinct", left, right, [](const Expr& x, const Expr& y) {
    const Type& type = x.type();
    if (type.is_scalar()) return is_float(type.scalar()) ? (x == y) | (is_nan(x) & is_nan(y)) : x == y;
    if (type.is_nullable()) {
      return if_else(is_valid(x) & is_valid(y), is_not_distinct(payload(x), payload(y)),
                     is_valid(x) == is_valid(y));
    }
    if (type == Type::vector(ScalarKind::u8)) return same_bytes(x, y);
    if (type.is_vector()) return both(length(x) == length(y), equal_elements(x, y));
    if (!type.is_structure()) return is_not_distinct(as_stored(x), as_stored(y));
    Expr equal = literal(true);
    for (std::size_t i = 0; i < type.fields().size(); ++i) equal = both(equal, is_not_distinct(x[i], y[i]));
    return equal;
  });
}

}  // namespace spotweld::ir::ops

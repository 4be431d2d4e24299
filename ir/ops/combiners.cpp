#include "ir/ops/combiners.h"

#include <cstddef>
#include <utility>

#include "ir/combiner.h"
#include "ir/ops/coercion.h"
#include "ir/ops/nulls.h"
#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr identity_skipping_nulls(BinaryOp op, const Type& type) {
  if (type.is_scalar()) return literal(identity(op, type.scalar()));
  if (type.is_nullable()) return null_of(type);
  const Type stored = stored_type(type);
  Exprs fields;
  for (const Type& field : stored.fields()) fields.push_back(identity_skipping_nulls(op, field));
  return as(type, tuple(std::move(fields)));
}

// Both operands are read many times.
Expr combine_skipping_nulls(BinaryOp op, const Expr& left, const Expr& right) {
  const Type& type = left.type();
  if (type.is_scalar()) return binary(op, left, right);
  if (type.is_nullable()) {
    const Expr both = combine_skipping_nulls(op, payload(left), payload(right));
    const Expr value = if_else(is_valid(left), if_else(is_valid(right), both, payload(left)), payload(right));
    return valid_when(value, is_valid(left) | is_valid(right));
  }
  const std::size_t count = stored_type(type).fields().size();
  Exprs fields;
  for (std::size_t i = 0; i < count; ++i)
    fields.push_back(combine_skipping_nulls(op, as_stored(left)[i], as_stored(right)[i]));
  return as(type, tuple(std::move(fields)));
}

Expr beats(BinaryOp op, const Expr& left, const Expr& right) {
  if (left.type().is_nullable())
    return is_valid(left) & (is_null(right) | beats(op, payload(left), payload(right)));
  const Expr is_beyond = op == BinaryOp::min ? left < right : left > right;
  return is_float(left.type().scalar()) ? is_beyond | (is_nan(left) > is_nan(right)) : is_beyond;
}

}  // namespace

Combiner combiner_for(const Combiner& combiner, const Type& type) {
  const BinaryOp op = combiner.op;
  if (combiner.custom != nullptr || !is_combiner(op) || !is_flat(type) || !holds(type, Type::Kind::nullable))
    return combiner;
  const auto function = [&](const Expr& left, const Expr& right) {
    return combine_skipping_nulls(op, left, right);
  };
  return custom_combiner(identity_skipping_nulls(op, type), function, true, std::string(name_of(op)));
}

Combiner position_combiner(BinaryOp op, const Type& pair) {
  const std::string name = "arg" + std::string(name_of(op));
  if (!pair.is_structure() || pair.fields().size() != 2 || !pair.fields()[0].non_null().is_scalar() ||
      pair.fields()[1] != ScalarKind::i64) {
    type_error(name, "combines pairs of a scalar and an i64 position, not " + pair.to_string());
  }
  const auto function = [&](const Expr& left, const Expr& right) {
    // Unsigned, so that the identity's -1 loses every tie.
    const Expr lower =
        cast(ScalarKind::i64, min(cast(ScalarKind::u64, left[1]), cast(ScalarKind::u64, right[1])));
    const Expr position = if_else(beats(op, left[0], right[0]), left[1],
                                  if_else(beats(op, right[0], left[0]), right[1], lower));
    return as(pair, tuple({combine_skipping_nulls(op, left[0], right[0]), position}));
  };
  const Expr nothing = as(pair, tuple({identity_skipping_nulls(op, pair.fields()[0]), integer(-1)}));
  return custom_combiner(nothing, function, true, name);
}

std::optional<Combiner> find_combiner(std::string_view name, const Type& type) {
  if (name == "argmin") return position_combiner(BinaryOp::min, type);
  if (name == "argmax") return position_combiner(BinaryOp::max, type);
  const std::optional<BinaryOp> op = find_binary(name);
  if (!op || !is_combiner(*op)) return std::nullopt;
  return combiner_for(*op, type);
}

Combiner custom_combiner(const Expr& identity, const BinaryFunction& function, bool is_commutative,
                         std::string name) {
  const Expr left = variable("left", identity.type());
  const Expr right = variable("right", identity.type());
  const Expr both = coerce(function(left, right), identity.type());
  return Combiner(CustomCombiner{identity, {{left, right}, both}, is_commutative, std::move(name)});
}

}  // namespace spotweld::ir::ops

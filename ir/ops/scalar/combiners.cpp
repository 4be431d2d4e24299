#include "ir/ops/scalar/combiners.h"

#include <cstddef>
#include <utility>

#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/data/value.h"
#include "ir/interpreter/combine.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/accumulators.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::ir::ops {
namespace {

Expr identity_skipping_nulls(BinaryOp op, const Type& type) {
  if (type.is_scalar()) return literal(identity(op, type.scalar()));
  if (type.is_nullable()) return null_of(type);
  if (type.is_logical()) return logical_identity(op, type);
  const Type stored = stored_type(type);
  Exprs fields;
  for (const Type& field : stored.fields()) fields.push_back(identity_skipping_nulls(op, field));
  return as(type, tuple(std::move(fields)));
}

// Both operands are read many times.
Expr combine_skipping_nulls(BinaryOp op, const Expr& left, const Expr& right) {
  const Type& type = left.type();
  if (type.is_scalar() || type.is_logical()) return lifted_binary(op, left, right);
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
  if (left.type().is(LogicalKind::f16)) {
    Names names;
    const Expr x = names("left", from_half(left));
    const Expr y = names("right", from_half(right));
    return names.in(beats(op, x, y));
  }
  const Expr is_beyond = lifted_binary(op == BinaryOp::min ? BinaryOp::less : BinaryOp::greater, left, right);
  if (left.type().is_logical()) return is_beyond;
  return is_float(left.type().scalar()) ? is_beyond | (is_nan(left) > is_nan(right)) : is_beyond;
}

Combiner accumulating(const Accumulator& accumulator, const Type& type, bool is_commutative,
                      std::string name) {
  const Type& state = accumulator.identity.type();
  const Exprs two = {variable("left", state), variable("right", state)};
  const Expr value = variable("value", type);
  const Expr total = variable("total", state);
  return Combiner(CustomCombiner{.identity = accumulator.identity,
                                 .function = {two, accumulator.combine(two[0], two[1])},
                                 .is_commutative = is_commutative,
                                 .name = std::move(name),
                                 .enter = Lambda{{value}, accumulator.enter(value)},
                                 .finish = Lambda{{total}, accumulator.finish(total)}});
}

// If the order is free and the start does not change itself, taking it many times is taking it once.
bool may_start_often(const BuilderType& builder) {
  if (!builder.combiner.is_commutative() || builder.kind == BuilderKind::indexed) return false;
  const Value start = identity(builder);
  return flatten(combine(builder, start, start)) == flatten(start);
}

}  // namespace

Combiner combiner_for(const Combiner& combiner, const Type& type) {
  const BinaryOp op = combiner.op;
  if (combiner.custom != nullptr || !is_combiner(op) || !is_flat(type)) return combiner;
  const Aggregate aggregate = op == BinaryOp::add        ? Aggregate::sum
                              : op == BinaryOp::multiply ? Aggregate::product
                              : op == BinaryOp::min      ? Aggregate::min
                                                         : Aggregate::max;
  if (needs_accumulator(aggregate, type))
    return accumulating(accumulator_for(aggregate, type), type, true, std::string(name_of(op)));
  if (!holds(type, Type::Kind::nullable) && !holds(type, Type::Kind::logical)) return combiner;
  const auto function = [&](const Expr& left, const Expr& right) {
    return combine_skipping_nulls(op, left, right);
  };
  return custom_combiner(identity_skipping_nulls(op, type), function, true, std::string(name_of(op)));
}

Combiner mean_combiner(const Type& type) {
  if (!is_flat(type)) type_error("mean", "takes numbers, times, or structs of them, not " + type.to_string());
  return accumulating(accumulator_for(Aggregate::mean, type), type, true, "mean");
}

Combiner position_combiner(BinaryOp op, const Type& pair) {
  const std::string name = "arg" + std::string(name_of(op));
  if (!pair.is_structure() || pair.fields().size() != 2 || !is_single(pair.fields()[0].non_null()) ||
      pair.fields()[1] != ScalarKind::i64) {
    type_error(name, "combines pairs of a scalar and an i64 position, not " + pair.to_string());
  }
  const auto function = [&](const Expr& left, const Expr& right) {
    // Unsigned, so that the identity's -1 loses every tie.
    const Expr lower =
        cast(ScalarKind::i64, min(cast(ScalarKind::u64, left[1]), cast(ScalarKind::u64, right[1])));
    const Expr position = if_else(beats(op, left[0], right[0]), left[1],
                                  if_else(beats(op, right[0], left[0]), right[1], lower));
    const Expr both = as(pair, tuple({combine_skipping_nulls(op, left[0], right[0]), position}));
    if (!pair.fields()[0].is_scalar()) return both;
    // In this form, a loop can skip the values that change nothing, which are nearly all.
    const Expr is_beyond = op == BinaryOp::min ? left[0] < right[0] : left[0] > right[0];
    if (is_float(pair.fields()[0].scalar())) return if_else(is_beyond, left, both);
    const Expr is_first = cast(ScalarKind::u64, left[1]) <= cast(ScalarKind::u64, right[1]);
    return if_else(is_beyond | ((left[0] == right[0]) & is_first), left, right);
  };
  const Expr nothing = as(pair, tuple({identity_skipping_nulls(op, pair.fields()[0]), integer(-1)}));
  return custom_combiner(nothing, function, true, name);
}

std::optional<Combiner> find_combiner(std::string_view name, const Type& type) {
  if (name == "mean") return mean_combiner(type);
  if (name == "argmin") return position_combiner(BinaryOp::min, type);
  if (name == "argmax") return position_combiner(BinaryOp::max, type);
  if (name == "checkedadd") {
    if (!is_flat(type) || !needs_accumulator(Aggregate::checked_sum, type))
      return combiner_for(BinaryOp::add, type);
    return accumulating(accumulator_for(Aggregate::checked_sum, type), type, true, std::string(name));
  }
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

Combiner users_combiner(const Expr& identity, const BinaryFunction& function, bool is_commutative,
                        const UnaryFunction& finish) {
  CustomCombiner custom = *custom_combiner(identity, function, is_commutative).custom;
  custom.has_true_identity = false;
  if (finish) {
    const Expr total = variable("total", identity.type());
    custom.finish = Lambda{{total}, finish(total)};
  }
  return Combiner(std::move(custom));
}

// The accumulator is {total, whether it holds any value}.
Combiner with_true_identity(const BuilderType& builder) {
  const CustomCombiner* custom = builder.combiner.custom.get();
  if (custom == nullptr || custom->has_true_identity || may_start_often(builder)) return builder.combiner;
  const auto both = [&](const Expr& earlier, const Expr& later) {
    Names names;
    const Expr x = names("earlier", earlier);
    const Expr y = names("later", later);
    return names.in(combine_code(builder, x, y));
  };
  const auto combine = [&](const Expr& x, const Expr& y) {
    return tuple({if_else(x[1] & y[1], both(x[0], y[0]), if_else(x[1], x[0], y[0])), x[1] | y[1]});
  };
  // A vecmerger starts from its vector instead.
  const auto finish = [&](const Expr& x) {
    const Expr total = builder.kind == BuilderKind::indexed
                           ? x[0]
                           : if_else(x[1], both(identity_code(builder), x[0]), identity_code(builder));
    if (!custom->finish) return total;
    return let("total", total, [&](const Expr& named) {
      return refresh(custom->finish->body, {{custom->finish->parameters[0], named}});
    });
  };
  const auto enter = [](const Expr& x) { return tuple({x, literal(true)}); };
  return accumulating({tuple({identity_code(builder), literal(false)}), enter, combine, finish},
                      builder.value, custom->is_commutative, "");
}

}  // namespace spotweld::ir::ops

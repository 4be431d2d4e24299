// Code on times, decimals and the other logical types. The generator does not know which types an operation
// takes: it asks the operation, so a new rule of the language is tested as soon as it exists.

#include <array>
#include <utility>

#include "ir/data/leaves.h"
#include "ir/graph/bind.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/query/vector_join.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/aggregates.h"
#include "ir/ops/sequence/sequences.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;
using namespace ir::ops;

namespace {

BinaryFunction lifted(BinaryOp op) {
  return [op](const Expr& left, const Expr& right) { return lifted_binary(op, left, right); };
}

bool converts(const Type& from, const Type& to) {
  return is_well_typed([&] { convert(variable("x", from), to); });
}

}  // namespace

bool is_well_typed(const std::function<void()>& build) {
  try {
    build();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::type_mismatch) throw;
    return false;
  }
  return true;
}

Expr Generator::logical(const Type& type, int depth) {
  const auto extreme = [&] {
    const Exprs sides = {value(type, depth), leaf(type)};
    return lifted_binary(chance_.one_in(2) ? BinaryOp::min : BinaryOp::max, sides[0], sides[1]);
  };
  return choose({
      {4, [&] { return converted(logical_arithmetic(depth), type); }},
      {3, [&] { return converted(value(beside_logical(), depth), type); }},
      {1, extreme},
      {2, [&] { return leaf(type); }},
  });
}

// A literal, or one of two as the data at hand decides, or a small count of the type's units.
Expr Generator::logical_leaf(const Type& type) {
  const auto any = [&] { return literals(chance_.value(type), type); };
  const Type stored = stored_type(type);
  const bool is_count = stored.is_scalar() && !type.is(LogicalKind::f16);
  return choose({
      {1, any},
      {3, [&] { return lookup(make(MakeVector{{any(), any(), any()}}), position(integer(3), 0)); }},
      {2, [&] { return make(If{condition(0), {{}, any()}, {{}, any()}}); }},
      {when(is_count, 3), [&] { return as(type, cast(stored.scalar(), position(integer(4), 0))); }},
  });
}

Type Generator::beside_logical() { return chance_.one_in(4) ? Type(chance_.kind()) : chance_.logical_type(); }

// `source` as a `type`. Unless the generator dares, something else stands in for what does not fit.
Expr Generator::converted(const Expr& source, const Type& type) {
  if (!converts(source.type(), type)) return derived(source, type, 0);
  const Rounding rounding = chance_.one_in(4) ? Rounding::refused : Rounding::allowed;
  const Expr made = convert(source, type, rounding, dares(3) ? OnOverflow::fail : OnOverflow::null);
  return made.type().is_nullable() ? coalesce(made, leaf(type)) : made;
}

// One of `functions`, on operands of any types that it takes, of which one at least is logical.
Expr Generator::of_two_logical(const std::vector<BinaryFunction>& functions, int depth) {
  while (true) {
    const BinaryFunction function = chance_.pick(functions);
    std::vector types = {maybe_nullable(chance_.logical_type()), maybe_nullable(beside_logical())};
    if (chance_.one_in(2)) std::swap(types[0], types[1]);
    if (!is_well_typed([&] { function(variable("x", types[0]), variable("y", types[1])); })) continue;
    const Exprs operands = {value(types[0], depth), leaf(types[1])};
    return function(operands[0], operands[1]);
  }
}

// `max` is among the functions since every type has it. No maths function is, but for the exact `sqrt`.
Expr Generator::logical_arithmetic(int depth) {
  using enum BinaryOp;
  const auto checked = [&](BinaryOp op) -> BinaryFunction {
    return [op, on_overflow = dares(3) ? OnOverflow::fail : OnOverflow::null](const Expr& x, const Expr& y) {
      return checked_binary(op, x, y, on_overflow);
    };
  };
  const auto op =
      chance_.pick<UnaryOp>({UnaryOp::negate, UnaryOp::abs, UnaryOp::floor, UnaryOp::ceil, UnaryOp::sqrt});
  const Type type = maybe_nullable(chance_.logical_type());
  if (chance_.one_in(5) && is_well_typed([&] { lifted_unary(op, variable("x", type)); }))
    return lifted_unary(op, value(type, depth));
  if (chance_.one_in(2))
    return of_two_logical({checked(add), checked(add), checked(subtract), checked(multiply), lifted(max)},
                          depth);
  return of_two_logical({lifted(add), lifted(subtract), lifted(multiply), lifted(divide), lifted(remainder),
                         lifted_floor_divide, lifted_floor_modulo, lifted(min)},
                        depth);
}

Expr Generator::logical_condition(int depth) {
  using enum BinaryOp;
  const auto ordered = [](const Expr& x, const Expr& y) { return compare(x, y) < 0; };
  return is_true("if", of_two_logical({lifted(equal), lifted(not_equal), lifted(less), lifted(less_equal),
                                       lifted(greater), lifted(greater_equal), is_not_distinct, ordered},
                                      depth));
}

Expr Generator::logical_operation(int depth) {
  const auto cast_or_null = [&] {
    const Expr source = value(maybe_nullable(beside_logical()), depth);
    const Type type = source.type().non_null().is_logical() ? beside_logical() : chance_.logical_type();
    if (!converts(source.type(), type)) return source;
    return convert(source, type, Rounding::allowed, dares(3) ? OnOverflow::fail : OnOverflow::null);
  };
  const int per_loop = when(may_loop(), loops_ == 0 ? 4 : 1);
  return choose({
      {6, [&] { return logical_arithmetic(depth); }},
      {4, cast_or_null},
      {1, [&] { return of_two_logical({coalesce}, depth); }},
      {per_loop, [&] { return logical_match(depth); }},
      {per_loop, [&] { return logical_total(depth); }},
  });
}

// Seeks values among those of another type, such as seconds among milliseconds.
Expr Generator::logical_match(int depth) {
  loops_left_ -= 2;
  constexpr std::array kTypes = {JoinType::inner, JoinType::left, JoinType::semi, JoinType::anti};
  const JoinType kind = kTypes.at(chance_.below(kTypes.size()));
  const auto joined = [kind](const Expr& left, const Expr& right) {
    return as_tree(hash_join(kind, left, right, std::identity(), std::identity()));
  };
  const auto reindexed = [](const Expr& ids, const Expr& keys) {
    expect_id("reindex", "id", ids.type().element(), keys.type().element().non_null());
    return let("index", key_set(drop_nulls(keys)), [&](const Expr& index) {
      return map(ids, [&](const Expr& id) { return position_of(index, id); });
    });
  };
  while (true) {
    const auto function = chance_.pick<BinaryFunction>({joined, joined, reindexed});
    const std::vector types = {Type::vector(maybe_nullable(beside_logical())),
                               Type::vector(maybe_nullable(chance_.logical_type()))};
    if (!is_well_typed([&] { function(variable("x", types[0]), variable("y", types[1])); })) continue;
    const Exprs sides = {value(types[0], depth), leaf(types[1])};
    return function(sides[0], sides[1]);
  }
}

Expr Generator::logical_total(int depth) {
  --loops_left_;
  const Type type = maybe_nullable(chance_.logical_type());
  if (chance_.one_in(4)) return chance_.pick<UnaryFunction>({argmin, argmax})(vector(type, depth));
  const Combiner chosen = any_combiner(type);
  return choose({
      {1, [&] { return built(merger(type, chosen), depth + 1); }},
      {1, [&] { return built(scanner(type, chosen), depth + 1); }},
      {1, [&] { return built(indexed_builder(type, chosen), depth + 1); }},
      {1, [&] { return built(dictmerger(beside_logical(), type, chosen), depth + 1); }},
  });
}

}  // namespace spotweld::testing

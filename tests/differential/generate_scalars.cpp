#include <iterator>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/nulls.h"
#include "tests/differential/generator.h"
#include "tests/differential/host_functions.h"

namespace spotweld::testing {

using namespace ir;

namespace {

template <class Op>
Op between(Chance& chance, Op first, Op last) {
  return static_cast<Op>(static_cast<int>(first) +
                         chance.below(static_cast<int>(last) - static_cast<int>(first) + 1));
}

Expr real(ScalarKind kind, double value) { return cast(kind, literal(value)); }

}  // namespace

Expr Generator::scalar(ScalarKind kind, int depth) {
  const UnaryOp op = between(chance_, UnaryOp::negate, is_float(kind) ? UnaryOp::sqrt : UnaryOp::abs);
  return choose({
      {kind == kBool ? 4 : 24, [&] { return arithmetic(kind, depth); }},
      {when(kind == kBool, 40), [&] { return condition(depth); }},
      {when(accepts(op, kind), 5), [&] { return unary(op, value(kind, depth)); }},
      {3, [&] { return cast(kind, value(chance_.kind(), depth)); }},
      {2, [&] { return cast(kind, length(some_vector(depth))); }},
      {2, [&] { return cast(kind, reinterpreted(depth)); }},
      {is_float(kind) ? 3 : 1, [&] { return cast(kind, maths(depth)); }},
      {1, [&] { return cast(kind, hash(value(some_type(2), depth))); }},
      {2, [&] { return cast(kind, bytewise(depth)); }},
      {when_logical(8), [&] { return converted(value(chance_.logical_type(), depth), kind); }},
  });
}

// The second operand is often a part of the first, since random bytes seldom match.
Expr Generator::bytewise(int depth) {
  const auto op = static_cast<ByteOp>(chance_.below(4));
  const Type bytes = Type::vector(ScalarKind::u8);
  return let("bytes", value(bytes, depth), [&](const Expr& whole) {
    if (op == ByteOp::first_word) return first_word(whole);
    const Expr start = min(length(whole), op == ByteOp::find ? chance_.below(40) : 0);
    return make(Bytewise{
        op,
        {whole, chance_.one_in(3) ? value(bytes, depth) : slice(whole, start, integer(chance_.below(24)))}});
  });
}

// It is seldom always true or always false.
Expr Generator::condition(int depth) {
  const auto compared = [&] {
    const ScalarKind kind = chance_.kind();
    const Type type = kind == kBool ? kIndex : kind;
    const BinaryOp op = between(chance_, BinaryOp::equal, BinaryOp::greater_equal);
    return make(
        Binary{op, value(type, depth), chance_.one_in(3) ? leaf(type) : constant(type, chance_.below(6))});
  };
  const auto connected = [&] {
    const Exprs sides = {condition(depth - 1), value(kBool, depth)};
    return chance_.one_in(2) ? logical_and(sides[0], sides[1]) : logical_or(sides[0], sides[1]);
  };
  const auto is_odd = [&] { return (value(chance_.integer_kind(), depth) & 1) != 0; };
  return choose({
      {6, compared},
      {2, is_odd},
      {when(depth > 0, 2), connected},
      {when_logical(depth > 0 ? 10 : 2), [&] { return logical_condition(depth); }},
  });
}

Expr Generator::arithmetic(ScalarKind kind, int depth) {
  const BinaryOp op = between(chance_, BinaryOp::add, chance_.one_in(2) ? BinaryOp::multiply : BinaryOp::max);
  if (!accepts(op, kind) || (is_comparison(op) && kind != kBool)) return arithmetic(kind, depth);
  const Exprs operands = {value(kind, depth), value(kind, depth)};
  if (chance_.one_in(16) && !is_division(op))
    return let("twice", operands[0], [&](const Expr& twice) { return binary(op, twice, twice); });
  if (!is_division(op) || is_float(kind) || dares(2)) return binary(op, operands[0], operands[1]);
  return let("divisor", operands[1], [&](const Expr& divisor) {
    return if_else(divisor != 0, binary(op, operands[0], divisor), divisor);
  });
}

// The constants are those that algebra has rules for.
Expr Generator::with_constant(const Expr& operand) {
  using enum BinaryOp;
  const ScalarKind kind = operand.type().scalar();
  const BinaryOp op = between(chance_, add, chance_.one_in(2) ? multiply : max);
  if (!accepts(op, kind) || is_comparison(op)) return operand;
  const auto number = chance_.pick<std::int64_t>({0, 0, 1, -1, 2});
  const Expr special = constant(kind, number);
  if (is_division(op) && is_integer(kind)) return number == 0 ? operand : binary(op, operand, special);
  return chance_.one_in(3) ? binary(op, special, operand) : binary(op, operand, special);
}

// Libraries differ in the last places, so results are rounded, and so few occur that none is near a step.
Expr Generator::maths(int depth) {
  const ScalarKind kind = chance_.one_in(2) ? ScalarKind::f32 : ScalarKind::f64;
  const auto operand = [&] { return cast(kind, value(ScalarKind::i8, depth) % 16) / 4; };
  const Expr precise = chance_.one_in(3)
                           ? make(Binary{BinaryOp::pow, operand(), operand()})
                           : make(Unary{between(chance_, UnaryOp::exp, UnaryOp::erf), operand()});
  return unary(UnaryOp::floor, max(min(precise, 16), -16) * 4 + real(kind, 0.3));
}

Expr Generator::reinterpreted(int depth) {
  const ScalarKind from = chance_.kind();
  const ScalarKind to = chance_.kind();
  if (from == kBool || to == kBool || size_of(from) != size_of(to)) return reinterpreted(depth);
  if (!is_float(from)) return bitcast(to, value(from, depth));
  return let("number", value(from, depth), [&](const Expr& number) {
    return bitcast(to, if_else(binary(BinaryOp::equal, number, number), number, real(from, 1)));
  });
}

Expr Generator::checked(const Expr& value, int depth) {
  const Expr holds = dares(1) ? leaf(ScalarKind::u8) != 1 : leaf(ScalarKind::u8) <= 255;
  const Exprs details = {position(integer(99), depth - 1)};
  return (chance_.one_in(2) ? check : require)(holds, value,
                                               {ErrorCode::invalid_value, "generated", "saw {0}"}, details);
}

Expr Generator::foreign_call(int depth) {
  const Functions& functions = host_functions();
  const auto& [name, function] = *std::next(functions.begin(), chance_.below(std::ssize(functions)));
  Exprs arguments;
  for (const Type& parameter : function.parameters) arguments.push_back(value(parameter, depth));
  return make(Extern{name, function.result, arguments});
}

// Some scalar that depends on `source`, which it may read many times.
Expr Generator::digest(const Expr& source) {
  const Type& type = source.type();
  if (type.is_scalar()) return source;
  if (type.is_dictionary()) return length(entries(source));
  if (!holds(type, Type::Kind::dictionary) && chance_.one_in(4)) return hash(source) >> 59;
  if (type.is(LogicalKind::f16)) return min(as_stored(source) & kHalfMagnitude, kHalfInfinity);
  if (form_of(type) == Form::scalars) return as_stored(source);
  if (form_of(type) == Form::vectors) return length(as_stored(source));
  if (type.is_nullable()) {
    const Expr inner = digest(ops::payload(source));
    return if_else(ops::is_valid(source), inner, constant(inner.type(), 1));
  }
  const auto fields = std::ssize(child_types(type));
  return fields == 0 ? integer(0) : digest(as_stored(source)[chance_.below(fields)]);
}

// A position below `limit`, which must not be zero.
Expr Generator::position(const Expr& limit, int depth) {
  return cast(kIndex,
              cast(ScalarKind::u64, value(chance_.integer_kind(), depth)) % cast(ScalarKind::u64, limit));
}

}  // namespace spotweld::testing

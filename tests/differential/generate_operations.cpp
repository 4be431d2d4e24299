#include <algorithm>
#include <array>

#include "ir/graph/bind.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/simd.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/relational/query/vector_join.h"
#include "ir/ops/relational/serialize.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/aggregates.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/letter_case.h"
#include "ir/ops/strings/strings.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;
using namespace ir::ops;

namespace {

// Whether its serialised form says nothing of a NaN's bits.
bool has_no_floats(const Type& type) {
  if (type.is_scalar()) return !is_float(type.scalar());
  if (type.is_logical()) return !type.is(LogicalKind::f16);
  return std::ranges::all_of(child_types(type), has_no_floats);
}

}  // namespace

Expr Generator::operation(int depth) {
  return choose({
      {4, [&] { return text_operation(depth); }},
      {4, [&] { return lifted_operation(depth); }},
      {2, [&] { return checked_operation(depth); }},
      {when_logical(20), [&] { return logical_operation(depth); }},
      {when(may_loop(), loops_ == 0 ? 30 : 2), [&] { return vector_operation(depth); }},
      {when(may_loop(), loops_ == 0 ? 2 : 1), [&] { return round_trip(depth); }},
  });
}

Type Generator::maybe_nullable(const Type& type) { return chance_.one_in(3) ? Type::nullable(type) : type; }

Expr Generator::text(int depth) {
  const Expr first = value(Type::string(), depth);
  const auto part = [&] {
    const Expr start = leaf(chance_.integer_kind());
    return substring(first, start, leaf(chance_.integer_kind()));
  };
  return choose({
      {6, [&] { return first; }},
      {3, part},
      {1, [&] { return lower_ascii(first); }},
      {1, [&] { return upper_ascii(first); }},
      {2, [&] { return concat({first, leaf(Type::string())}); }},
      {1, [&] { return string_from_bytes(dares(1) ? sliced(string_bytes(first)) : string_bytes(first)); }},
  });
}

Expr Generator::text_operation(int depth) {
  const Expr whole = value(maybe_nullable(Type::string()), depth);
  if (chance_.one_in(3))
    return chance_.pick<UnaryFunction>({byte_length, character_length, words, lower_ascii})(whole);
  if (chance_.one_in(5)) return split(whole, dares(2) ? leaf(Type::string()) : string_constant("a"));
  const Expr part = leaf(maybe_nullable(Type::string()));
  return chance_.pick<BinaryFunction>({starts_with, ends_with, contains_substring, find_substring})(whole,
                                                                                                    part);
}

Expr Generator::lifted_operation(int depth) {
  using enum BinaryOp;
  const auto two = [&](const Type& type) {
    return Exprs{value(maybe_nullable(type), depth), leaf(maybe_nullable(type))};
  };
  const auto of_two = [&](const Type& type, const std::vector<BinaryFunction>& functions) {
    const Exprs operands = two(type);
    return chance_.pick(functions)(operands[0], operands[1]);
  };
  const auto lifted = [&](const std::vector<BinaryOp>& ops) -> BinaryFunction {
    return [op = chance_.pick(ops)](const Expr& left, const Expr& right) {
      return lifted_binary(op, left, right);
    };
  };
  const auto ordered = [](const Expr& left, const Expr& right) { return compare(left, right); };
  const auto numeric = [&] {
    const BinaryFunction function = lifted({add, multiply, min, is_reckless_ ? divide : subtract});
    return of_two(chance_.one_in(3) ? ScalarKind::f64 : chance_.integer_kind(), {function});
  };
  const auto comparing = [&] {
    const BinaryFunction function = lifted({equal, not_equal, less, greater_equal, max});
    const Type type = some_type(1);
    return of_two(type.non_null().is_simd() ? kIndex : type,
                  {function, function, ordered, is_not_distinct, coalesce});
  };
  const auto chosen = [&] {
    const Expr condition = leaf(Type::nullable(kBool));
    const Exprs sides = two(some_type(1));
    return (chance_.one_in(2) ? lifted_if : lifted_select)(condition, sides[0], sides[1]);
  };
  const auto in_lanes = [&] {
    const ScalarKind kind = chance_.one_in(3) ? ScalarKind::f32 : chance_.integer_kind();
    const Exprs operands = {leaf(Type::simd(kind)), broadcast(value(kind, depth))};
    return lifted({add, multiply, less, max})(operands[0], operands[1]);
  };
  return choose({
      {4, numeric},
      {5, comparing},
      {2, [&] { return of_two(kBool, {lifted_and, lifted_or, lifted({bit_and, bit_or}), null_if}); }},
      {2, chosen},
      {1, in_lanes},
      {when(is_reckless_, 1), [&] { return value_or_error(value(Type::nullable(some_type(1)), depth)); }},
  });
}

Expr Generator::checked_operation(int depth) {
  using enum BinaryOp;
  const OnOverflow on_overflow = dares(2) ? OnOverflow::fail : OnOverflow::null;
  const ScalarKind kind = chance_.integer_kind();
  const auto op = chance_.pick<BinaryOp>({add, subtract, multiply, divide});
  const Expr operand = value(maybe_nullable(kind), depth);
  return choose({
      {4, [&] { return checked_binary(op, operand, leaf(maybe_nullable(kind)), on_overflow); }},
      {1, [&] { return checked_negate(operand, on_overflow); }},
      {2, [&] { return checked_cast(kind, value(maybe_nullable(chance_.kind()), depth), on_overflow); }},
      {1, [&] { return checked_sum(vector(operand.type(), depth), on_overflow); }},
  });
}

Expr Generator::vector_operation(int depth) {
  --loops_left_;
  const auto keyable = [&] { return vector(some_type(1), chance_.one_in(2) ? 0 : depth); };
  const auto key_of = [&](const Expr& elements, const Type& key) {
    return function_of(elements.type().element(), [&] { return derived(scope_.back().path, key, 0); });
  };
  const auto grouped = [&] {
    const Expr elements = some_vector(depth - 1);
    return group_by(elements, key_of(elements, some_type(1)));
  };
  const auto joined = [&] {
    const Exprs sides = {some_vector(depth - 1), some_vector(0)};
    const Type key = some_type(1);
    const std::vector keys = {key_of(sides[0], maybe_nullable(key)), key_of(sides[1], maybe_nullable(key))};
    constexpr std::array kTypes = {JoinType::inner, JoinType::left, JoinType::semi, JoinType::anti};
    return as_tree(hash_join(kTypes.at(chance_.below(kTypes.size())), sides[0], sides[1], keys[0], keys[1]));
  };
  const auto extreme = [&] {
    const Expr numbers = vector(maybe_nullable(chance_.kind()), depth);
    return chance_.one_in(2) ? argmin(numbers) : argmax(numbers);
  };
  return choose({
      {2, [&] { return unique(keyable()); }},
      {2, [&] { return number_keys(keyable()); }},
      {1, [&] { return count(keyable()); }},
      {1, [&] { return drop_nulls(keyable()); }},
      {2, grouped},
      {3, joined},
      {3, extreme},
      {5, [&] { return sorted(some_vector(depth - 1)); }},
  });
}

Expr Generator::round_trip(int depth) {
  --loops_left_;
  const Type type = some_type(1);
  if (holds(type, Type::Kind::simd)) return leaf(type);
  const Expr bytes = serialize(value(type, depth));
  if (!has_no_floats(type)) return deserialize(type, bytes);
  return chance_.one_in(2) ? bytes : deserialize(type, dares(1) ? sliced(bytes) : bytes);
}

}  // namespace spotweld::testing

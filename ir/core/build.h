#pragma once

// Functions that write IR. A C++ lambda given to one is called once, on new variables.

#include <concepts>
#include <functional>
#include <optional>
#include <string>

#include "ir/core/expr.h"

namespace spotweld::ir {

using UnaryFunction = std::function<Expr(const Expr&)>;
using BinaryFunction = std::function<Expr(const Expr&, const Expr&)>;
/// (builder, index, element) -> builder
using LoopBody = std::function<Expr(const Expr&, const Expr&, const Expr&)>;

Expr literal(Scalar value);
template <ScalarType T>
Expr literal(T value) {
  return literal(Scalar::of(value));
}
/// An i64 literal.
inline Expr integer(std::int64_t value) { return literal(value); }
/// The literal `value` in the scalar type `type`.
Expr constant(const Type& type, std::int64_t value);
/// The value of `expr`, if it is a literal.
std::optional<Scalar> literal_value(const Expr& expr);

Expr variable(std::string name, Type type);
/// Gives `body` itself if there are no bindings.
Expr let(std::vector<Binding> bindings, Expr body);
/// Names `value`, unless it is an atom, so that `use` may read it many times.
Expr let(std::string name, const Expr& value, const UnaryFunction& use);

/// Names several values in turn, for code that reads them many times.
class Names {
 public:
  /// Gives a variable for `value`, or `value` itself if it is an atom.
  Expr operator()(std::string name, const Expr& value);
  /// `body`, in the scope of all the names.
  [[nodiscard]] Expr in(Expr body) const { return let(bindings_, std::move(body)); }

 private:
  std::vector<Binding> bindings_;
};

Expr unary(UnaryOp op, Expr operand);
Expr binary(BinaryOp op, Expr left, Expr right);
/// Gives the operand itself if it has that kind, and a literal for a literal.
Expr cast(ScalarKind kind, Expr operand);
Expr bitcast(ScalarKind kind, Expr operand);
/// Gives the operand itself if it has that type.
Expr as(Type type, Expr operand);
/// The same, but the result always has the origins of `type`.
Expr with_origins(Type type, Expr operand);
/// A value with a label, as the type that it is stored as.
Expr as_stored(const Expr& operand);
Expr if_else(Expr condition, Expr on_true, Expr on_false);
Expr check(Expr condition, Expr value, Failure failure, Exprs details = {});
/// A check that goes if nothing uses its value.
Expr require(Expr condition, Expr value, Failure failure, Exprs details = {});
Expr iterate(const Expr& initial, const UnaryFunction& step);

// An integer on the right takes the type of the left.
#define SPOTWELD_IR_OPERATOR(name, op)                                                                \
  inline Expr name(const Expr& left, const Expr& right) { return binary(BinaryOp::op, left, right); } \
  inline Expr name(const Expr& left, std::int64_t right) { return name(left, constant(left.type(), right)); }
SPOTWELD_IR_OPERATOR(operator+, add)
SPOTWELD_IR_OPERATOR(operator-, subtract)
SPOTWELD_IR_OPERATOR(operator*, multiply)
SPOTWELD_IR_OPERATOR(operator/, divide)
SPOTWELD_IR_OPERATOR(operator%, remainder)
SPOTWELD_IR_OPERATOR(operator^, bit_xor)
SPOTWELD_IR_OPERATOR(operator>>, shift_right)
SPOTWELD_IR_OPERATOR(operator&, bit_and)
SPOTWELD_IR_OPERATOR(operator|, bit_or)
SPOTWELD_IR_OPERATOR(operator<<, shift_left)
SPOTWELD_IR_OPERATOR(operator==, equal)
SPOTWELD_IR_OPERATOR(operator!=, not_equal)
SPOTWELD_IR_OPERATOR(operator<, less)
SPOTWELD_IR_OPERATOR(operator<=, less_equal)
SPOTWELD_IR_OPERATOR(operator>, greater)
SPOTWELD_IR_OPERATOR(operator>=, greater_equal)
SPOTWELD_IR_OPERATOR(min, min)
SPOTWELD_IR_OPERATOR(max, max)
#undef SPOTWELD_IR_OPERATOR

Expr logical_and(Expr left, Expr right);
Expr logical_or(Expr left, Expr right);

Expr tuple(Exprs values);
/// Like `structure[index]`, but picks from a struct of atoms that is written in place.
Expr field(const Expr& structure, std::size_t index);

Expr length(Expr vector);
Expr lookup(Expr vector, Expr index);
Expr slice(Expr vector, Expr start, Expr size);
Expr zip(Exprs vectors);
Expr segments(Expr offsets, Expr values);
/// 0 up to `count`, as the input of a loop.
Expr range(Expr count);
Expr sort(const Expr& vector, const BinaryFunction& compare);
Expr find(Expr dictionary, Expr key);
Expr entries(Expr dictionary);
Expr with_values(Expr dictionary, Expr values);
Expr hash(Expr key);
/// See `ByteOp`.
Expr first_word(Expr bytes);
Expr same_bytes(Expr left, Expr right);
Expr compare_bytes(Expr left, Expr right);
Expr find_bytes(Expr bytes, Expr part);

Expr appender(Type element);
Expr merger(Type value, const Combiner& combiner);
Expr scanner(Type value, const Combiner& combiner);
Expr vecmerger(const Expr& initial, const Combiner& combiner);
Expr dictmerger(Type key, Type value, const Combiner& combiner);
Expr partitioner(Type value, Expr groups);
Expr groupmerger(Type key, Type value);
Expr merge(Expr builder, Expr value);
Expr result(Expr builder);

/// The inputs of a loop over `vector`: the parts of a `zip`, or else `vector` alone.
Exprs loop_inputs(const Expr& vector);
/// New parameters for a loop's body, and the element that they stand for: a struct if there are several.
Exprs loop_parameters(const Exprs& inputs, const Type& builder);
Expr loop_element(const Exprs& parameters);
Expr for_each(const Expr& vector, const Expr& builder, const LoopBody& body);

}  // namespace spotweld::ir

#include "ir/core/build.h"

#include <algorithm>

#include "ir/core/typing.h"

namespace spotweld::ir {
namespace {

Expr new_builder(BuilderType builder, Exprs arguments = {}) {
  return make(NewBuilder{builder_type(std::move(builder)), std::move(arguments)});
}

}  // namespace

Expr literal(Scalar value) { return make(Literal{value}); }
Expr constant(const Type& type, std::int64_t value) {
  return literal(convert(Scalar::of(value), type.scalar()));
}

std::optional<Scalar> literal_value(const Expr& expr) {
  if (const auto* node = expr.as<Literal>()) return node->value;
  return std::nullopt;
}

Expr variable(std::string name, Type type) { return make(Variable{std::move(name), std::move(type)}); }

Expr let(std::vector<Binding> bindings, Expr body) {
  if (bindings.empty()) return body;
  if (const auto* inner = body.as<Let>()) {
    bindings.insert(bindings.end(), inner->bindings.begin(), inner->bindings.end());
    return make(Let{std::move(bindings), inner->body});
  }
  return make(Let{std::move(bindings), std::move(body)});
}

Expr let(std::string name, const Expr& value, const UnaryFunction& use) {
  Names names;
  const Expr named = names(std::move(name), value);
  return names.in(use(named));
}

Expr Names::operator()(std::string name, const Expr& value) {
  if (is_atom(value)) return value;
  return bindings_.emplace_back(Binding{variable(std::move(name), value.type()), value}).variable;
}

// Text has no way to tell a negated literal from a negative one.
Expr unary(UnaryOp op, Expr operand) {
  const auto value = literal_value(operand);
  if (value && op == UnaryOp::negate && accepts(op, value->kind)) return literal(apply(op, *value));
  return make(Unary{op, std::move(operand)});
}

Expr binary(BinaryOp op, Expr left, Expr right) {
  return make(Binary{op, std::move(left), std::move(right)});
}

Expr cast(ScalarKind kind, Expr operand) {
  if (operand.type() == kind) return operand;
  if (const auto value = literal_value(operand)) return literal(convert(*value, kind));
  return make(Cast{kind, std::move(operand)});
}

Expr bitcast(ScalarKind kind, Expr operand) { return make(Bitcast{kind, std::move(operand)}); }

Expr as(Type type, Expr operand) {
  return operand.type() == type ? operand : make(As{std::move(type), std::move(operand)});
}

Expr with_origins(Type type, Expr operand) {
  const bool is_same = operand.type() == type && have_same_origins(operand.type(), type);
  return is_same ? operand : make(As{std::move(type), std::move(operand)});
}

Expr as_stored(const Expr& operand) { return as(stored_type(operand.type()), operand); }

Expr if_else(Expr condition, Expr on_true, Expr on_false) {
  return make(If{std::move(condition), {{}, std::move(on_true)}, {{}, std::move(on_false)}});
}

Expr check(Expr condition, Expr value, Failure failure, Exprs details) {
  return make(Check{std::move(condition), std::move(value), std::move(failure), std::move(details)});
}

Expr require(Expr condition, Expr value, Failure failure, Exprs details) {
  return make(Check{std::move(condition), std::move(value), std::move(failure), std::move(details), true});
}

Expr iterate(const Expr& initial, const UnaryFunction& step) {
  const Expr state = variable("state", initial.type());
  return make(Iterate{initial, {{state}, step(state)}});
}

Expr logical_and(Expr left, Expr right) { return if_else(std::move(left), std::move(right), literal(false)); }
Expr logical_or(Expr left, Expr right) { return if_else(std::move(left), literal(true), std::move(right)); }

Expr tuple(Exprs values) { return make(MakeStruct{std::move(values)}); }

Expr field(const Expr& structure, std::size_t index) {
  const auto* written = structure.as<MakeStruct>();
  if (written != nullptr && index < written->values.size() && std::ranges::all_of(written->values, is_atom)) {
    return written->values[index];
  }
  return structure[index];
}

Expr length(Expr vector) { return make(Length{std::move(vector)}); }
Expr lookup(Expr vector, Expr index) { return make(Lookup{std::move(vector), std::move(index)}); }
Expr slice(Expr vector, Expr start, Expr size) {
  return make(Slice{std::move(vector), std::move(start), std::move(size)});
}
Expr zip(Exprs vectors) { return make(Zip{std::move(vectors)}); }
Expr segments(Expr offsets, Expr values) { return make(Segments{std::move(offsets), std::move(values)}); }
Expr range(Expr count) { return make(Range{integer(0), std::move(count), integer(1)}); }

Expr sort(const Expr& vector, const BinaryFunction& compare) {
  const Expr left = variable("left", element_type("sort", "the input", vector));
  const Expr right = variable("right", left.type());
  return make(Sort{vector, {{left, right}, compare(left, right)}});
}

Expr find(Expr dictionary, Expr key) { return make(Find{std::move(dictionary), std::move(key)}); }
Expr entries(Expr dictionary) { return make(Entries{std::move(dictionary)}); }
Expr with_values(Expr dictionary, Expr values) {
  return make(WithValues{std::move(dictionary), std::move(values)});
}
Expr hash(Expr key) { return make(Hash{std::move(key)}); }
Expr first_word(Expr bytes) { return make(Bytewise{ByteOp::first_word, {std::move(bytes)}}); }
Expr same_bytes(Expr left, Expr right) {
  return make(Bytewise{ByteOp::same, {std::move(left), std::move(right)}});
}
Expr compare_bytes(Expr left, Expr right) {
  return make(Bytewise{ByteOp::compare, {std::move(left), std::move(right)}});
}
Expr find_bytes(Expr bytes, Expr part) {
  return make(Bytewise{ByteOp::find, {std::move(bytes), std::move(part)}});
}

Expr appender(Type element) { return new_builder({BuilderKind::append, std::move(element)}); }
Expr merger(Type value, const Combiner& combiner) {
  return new_builder({BuilderKind::reduce, std::move(value), combiner});
}
Expr scanner(Type value, const Combiner& combiner) {
  return new_builder({BuilderKind::scan, std::move(value), combiner});
}
Expr vecmerger(const Expr& initial, const Combiner& combiner) {
  return new_builder({BuilderKind::indexed, element_type("vecmerger", "the input", initial), combiner},
                     {initial});
}
Expr dictmerger(Type key, Type value, const Combiner& combiner) {
  return new_builder({BuilderKind::hashed, std::move(value), combiner, std::move(key)});
}
Expr partitioner(Type value, Expr groups) {
  return new_builder({BuilderKind::partition, std::move(value)}, {std::move(groups)});
}
Expr groupmerger(Type key, Type value) {
  return new_builder({BuilderKind::group, std::move(value), {}, std::move(key)});
}
Expr merge(Expr builder, Expr value) { return make(Merge{std::move(builder), std::move(value)}); }
Expr result(Expr builder) { return make(Result{std::move(builder)}); }

Exprs loop_inputs(const Expr& vector) {
  if (const auto* zipped = vector.as<Zip>()) return zipped->vectors;
  return {vector};
}

Exprs loop_parameters(const Exprs& inputs, const Type& builder) {
  Exprs parameters = {variable("b", builder), variable("i", ScalarKind::i64)};
  for (const Expr& vector : inputs)
    parameters.push_back(variable("x", element_type("for", "the input", vector)));
  return parameters;
}

Expr loop_element(const Exprs& parameters) {
  return parameters.size() == 3 ? parameters[2] : tuple({parameters.begin() + 2, parameters.end()});
}

Expr for_each(const Expr& vector, const Expr& builder, const LoopBody& body) {
  Exprs inputs = loop_inputs(vector);
  Exprs parameters = loop_parameters(inputs, builder.type());
  Expr next = body(parameters[0], parameters[1], loop_element(parameters));
  return make(For{std::move(inputs), builder, {std::move(parameters), std::move(next)}});
}

}  // namespace spotweld::ir

#include "ir/core/typing.h"

#include <array>

#include <fmt/format.h>

#include "ir/core/c_layout.h"
#include "ir/core/error.h"

namespace spotweld::ir {
namespace {

constexpr ScalarKind kIndex = ScalarKind::i64;

[[noreturn]] void refuse_operand(std::string_view operation, std::string_view role, const Expr& given,
                                 std::string_view wanted) {
  type_error(operation, fmt::format("{} is {}, but must be {}", role, given.type().to_string(), wanted));
}

void expect_operand(std::string_view operation, std::string_view role, const Expr& given,
                    const Type& wanted) {
  if (given.type() != wanted) refuse_operand(operation, role, given, wanted.to_string());
}

ScalarKind scalar_of(std::string_view operation, const Expr& given) {
  expect_supported(given.type());
  if (!given.type().is_scalar()) refuse_operand(operation, "the operand", given, "a scalar");
  return given.type().scalar();
}

const Type& element_of(std::string_view operation, const Expr& given) {
  return element_type(operation, "the input", given);
}

const Type& dictionary_of(std::string_view operation, const Expr& given) {
  if (!given.type().is_dictionary()) refuse_operand(operation, "the input", given, "a dictionary");
  return given.type();
}

void expect_function(std::string_view operation, const Lambda& lambda, const std::vector<Type>& parameters,
                     const Type& result) {
  ensure(lambda.parameters.size() == parameters.size(), "a lambda with the wrong number of parameters");
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    ensure(lambda.parameters[i].as<Variable>() != nullptr, "a parameter that is not a variable");
    expect_operand(operation, "a parameter", lambda.parameters[i], parameters[i]);
  }
  expect_operand(operation, "what the function gives", lambda.body, result);
}

Type result_of(const Type& builders) {
  if (const BuilderType* builder = as_builder(builders)) return builder->result();
  std::vector<Type> fields;
  for (const Type& field : builders.fields()) fields.push_back(result_of(field));
  return Type::structure(std::move(fields));
}

Type type_of(const Literal& node) { return node.value.kind; }
Type type_of(const Variable& node) { return node.type; }
Type type_of(const Input& node) { return node.type; }

Type type_of(const Let& node) {
  for (const Binding& binding : node.bindings)
    expect_operand("let", "the value", binding.value, binding.variable.type());
  return node.body.type();
}

Type type_of(const Unary& node) {
  const ScalarKind kind = scalar_of(name_of(node.op), node.operand);
  if (!accepts(node.op, kind)) type_error(name_of(node.op), fmt::format("does not take {}", name_of(kind)));
  return kind;
}

Type type_of(const Binary& node) {
  const std::string_view name = name_of(node.op);
  const ScalarKind kind = scalar_of(name, node.left);
  if (scalar_of(name, node.right) != kind) {
    type_error(name, fmt::format("the operands are {} and {}; cast one to the other's type", name_of(kind),
                                 node.right.type().to_string()));
  }
  if (!accepts(node.op, kind)) type_error(name, fmt::format("does not take {}", name_of(kind)));
  return is_comparison(node.op) ? ScalarKind::boolean : kind;
}

Type type_of(const Cast& node) {
  scalar_of(name_of(node.kind), node.operand);
  return node.kind;
}

Type type_of(const Bitcast& node) {
  const ScalarKind from = scalar_of("bitcast", node.operand);
  if (size_of(from) != size_of(node.kind) || from == ScalarKind::boolean || node.kind == ScalarKind::boolean)
    type_error("bitcast", fmt::format("cannot read the bits of {} as {}", name_of(from), name_of(node.kind)));
  return node.kind;
}

Type type_of(const As& node) {
  const Type& from = node.operand.type();
  if (holds_builder(from) || holds_builder(node.type) || erased(from) != erased(node.type))
    type_error("as", fmt::format("{} is not stored like {}", from.to_string(), node.type.to_string()));
  return node.type;
}

Type type_of(const Hash& node) {
  expect_supported(node.key.type());
  if (holds_builder(node.key.type()) || holds(node.key.type(), Type::Kind::dictionary))
    refuse_operand("hash", "the argument", node.key, "what can be a key");
  return ScalarKind::u64;
}

Type type_of(const Bytewise& node) {
  for (const Expr& operand : node.operands) {
    if (operand.type() != Type::vector(ScalarKind::u8))
      refuse_operand("bytes", "an argument", operand, "a vec[u8]");
  }
  constexpr std::array kResults = {ScalarKind::u64, ScalarKind::boolean, ScalarKind::i32, ScalarKind::i64};
  return kResults.at(static_cast<std::size_t>(node.op));
}

Type type_of(const Extern& node) {
  if (node.arguments.size() > kMostForeignArguments)
    type_error("cudf", fmt::format("takes {} arguments at most", kMostForeignArguments));
  expect_c_layout(node.type);
  for (const Expr& argument : node.arguments) expect_c_layout(argument.type());
  return node.type;
}

Type type_of(const If& node) {
  expect_operand("if", "the condition", node.condition, ScalarKind::boolean);
  expect_operand("if", "the second branch", node.on_false.body, node.on_true.body.type());
  return node.on_true.body.type();
}

Type type_of(const Check& node) {
  expect_operand("check", "the condition", node.condition, ScalarKind::boolean);
  if (holds_builder(node.value.type())) refuse_operand("check", "the value", node.value, "no builder");
  if (node.details.size() > kMaxDetails)
    type_error("check", fmt::format("takes {} details at most", kMaxDetails));
  for (const Expr& detail : node.details) scalar_of("check", detail);
  return node.value.type();
}

Type type_of(const Iterate& node) {
  const Type& state = node.initial.type();
  expect_function("iterate", node.step, {state}, Type::structure({state, ScalarKind::boolean}));
  return state;
}

Type type_of(const MakeStruct& node) {
  std::vector<Type> fields;
  for (const Expr& value : node.values) fields.push_back(value.type());
  return Type::structure(std::move(fields));
}

Type type_of(const GetField& node) {
  const Type& type = node.structure.type();
  if (!type.is_structure() || node.index >= type.fields().size()) {
    type_error("field", fmt::format("{} has no field {}", type.to_string(), node.index));
  }
  return type.fields()[node.index];
}

Type type_of(const MakeVector& node) {
  if (node.values.empty()) type_error("vector", "[] has no element type; write result(appender[T])");
  for (const Expr& value : node.values) expect_operand("vector", "an element", value, node.values[0].type());
  return Type::vector(node.values[0].type());
}

Type type_of(const Length& node) {
  element_of("len", node.vector);
  return kIndex;
}

Type type_of(const Lookup& node) {
  expect_operand("lookup", "the index", node.index, kIndex);
  return element_of("lookup", node.vector);
}

Type type_of(const Slice& node) {
  element_of("slice", node.vector);
  expect_operand("slice", "the start", node.start, kIndex);
  expect_operand("slice", "the size", node.size, kIndex);
  return node.vector.type().with_origin({});  // Which may have fixed its length.
}

Type type_of(const Zip& node) {
  if (node.vectors.size() < 2) type_error("zip", "takes two or more vectors");
  std::vector<Type> fields;
  for (const Expr& vector : node.vectors) fields.push_back(element_of("zip", vector));
  return Type::vector(Type::structure(std::move(fields)));
}

Type type_of(const Segments& node) {
  const Type& offset = element_of("segments", node.offsets);
  if (offset != ScalarKind::i32 && offset != kIndex) {
    refuse_operand("segments", "the vector of offsets", node.offsets, "vec[i32] or vec[i64]");
  }
  element_of("segments", node.values);
  return Type::vector(node.values.type());
}

Type type_of(const Range& node) {
  for (const Expr* bound : {&node.start, &node.end, &node.stride})
    expect_operand("rangeiter", "a bound", *bound, kIndex);
  return Type::vector(kIndex);
}

void expect_positions(std::string_view operation, std::string_view role, const Exprs& given,
                      std::size_t count) {
  if (given.size() != count)
    type_error(operation, fmt::format("takes {} of its {}, not {}", count, role, given.size()));
  for (const Expr& one : given) expect_operand(operation, fmt::format("one of its {}", role), one, kIndex);
}

void expect_extents(std::string_view operation, const Exprs& extents) {
  if (extents.empty()) type_error(operation, "takes one extent or more");
  for (const Expr& extent : extents) expect_operand(operation, "an extent", extent, kIndex);
}

Type type_of(const Tabulate& node) {
  expect_extents("tabulate", node.extents);
  const Type& element = node.body.body.type();
  expect_function("tabulate", node.body, std::vector<Type>(node.extents.size(), kIndex), element);
  if (holds_builder(element)) refuse_operand("tabulate", "an element", node.body.body, "no builder");
  return Type::vector(element);
}

Type type_of(const Index& node) {
  expect_extents("index", node.extents);
  if (node.indices.size() != node.extents.size())
    type_error("index",
               fmt::format("there are {} indices for {} axes", node.indices.size(), node.extents.size()));
  for (const Expr& index : node.indices) expect_operand("index", "an index", index, kIndex);
  return element_of("index", node.vector);
}

Type type_of(const MatMul& node) {
  expect_positions("matmul", "extents", node.extents, 4);
  expect_positions("matmul", "strides", node.strides, 6);
  const Type& element = element_of("matmul", node.left);
  if (!element.is_scalar() || !is_float(element.scalar()))
    refuse_operand("matmul", "the first operand", node.left, "vec[f32] or vec[f64]");
  expect_operand("matmul", "the second operand", node.right, node.left.type());
  return Type::vector(element.scalar());
}

Type type_of(const Sort& node) {
  const Type& element = element_of("sort", node.vector);
  expect_function("sort", node.compare, {element, element}, ScalarKind::i32);
  return node.vector.type();
}

Type type_of(const Find& node) {
  expect_operand("find", "the key", node.key, dictionary_of("find", node.dictionary).key());
  return kIndex;
}

Type type_of(const Entries& node) {
  return stored_type(dictionary_of("tovec", node.dictionary)).fields()[kEntries];
}

Type type_of(const WithValues& node) {
  return Type::dictionary(dictionary_of("withvalues", node.dictionary).key(),
                          element_type("withvalues", "the second argument", node.values));
}

Type type_of(const NewBuilder& node) {
  const BuilderType* builder = as_builder(node.type);
  ensure(builder != nullptr, "a new builder of no builder's type");
  const std::string_view name = name_of(builder->kind);
  const bool indexed = builder->kind == BuilderKind::indexed;
  if (!indexed && builder->kind != BuilderKind::partition) {
    if (!node.arguments.empty()) type_error(name, "takes no argument");
  } else if (node.arguments.size() != 1) {
    type_error(name, indexed ? "takes the vector to start from" : "takes the number of groups");
  } else {
    expect_operand(name, "the argument", node.arguments[0],
                   indexed ? Type::vector(builder->value) : Type(kIndex));
  }
  return node.type;
}

Type type_of(const Merge& node) {
  const BuilderType* builder = as_builder(node.builder.type());
  if (builder == nullptr) refuse_operand("merge", "the first argument", node.builder, "a builder");
  expect_operand("merge", "the value", node.value, builder->merged());
  return node.builder.type();
}

Type type_of(const For& node) {
  ensure(!node.inputs.empty(), "a loop with no input");
  const Type& builders = node.builder.type();
  if (!is_builders(builders))
    refuse_operand("for", "the second argument", node.builder, "a builder or a struct of them");
  std::vector<Type> parameters = {builders, kIndex};
  for (const Expr& input : node.inputs) parameters.push_back(element_of("for", input));
  expect_function("for", node.body, parameters, builders);
  return builders;
}

Type type_of(const Result& node) {
  if (!is_builders(node.builder.type())) refuse_operand("result", "the argument", node.builder, "a builder");
  return result_of(node.builder.type());
}

}  // namespace

const Type& element_type(std::string_view operation, std::string_view role, const Expr& vector) {
  if (!vector.type().is_vector()) refuse_operand(operation, role, vector, "a vector");
  return vector.type().element();
}

Type infer_type(const Node& node) {
  return std::visit([](const auto& typed) { return type_of(typed); }, node);
}

}  // namespace spotweld::ir

#include "ir/type.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ostream>

#include <fmt/format.h>

#include "ir/error.h"

namespace spotweld {

struct Type::Node {
  Kind kind = Kind::scalar;
  ScalarKind scalar = ScalarKind::i64;
  std::vector<Type> parts;
  std::optional<ir::BuilderType> builder;
  bool holds_builder = false;
};

struct TypeAccess {
  using Node = Type::Node;
  static const Node& node(const Type& type) { return *type.node_; }
  static Type make(Node node) { return Type(std::make_shared<const Node>(std::move(node))); }
};

namespace {

const TypeAccess::Node& expect(const Type& type, Type::Kind kind, std::string_view wanted) {
  if (type.kind() != kind) ir::type_error("type", fmt::format("{} is not {}", type.to_string(), wanted));
  return TypeAccess::node(type);
}

void refuse_builder(std::string_view container, const Type& part) {
  if (ir::holds_builder(part)) ir::type_error(container, "cannot hold the builder " + part.to_string());
}

std::string describe(const ir::BuilderType& builder) {
  return fmt::format("{}[{}{}{}]", name_of(builder.kind),
                     builder.kind == ir::BuilderKind::hashed ? builder.key.to_string() + ", " : "",
                     builder.value.to_string(),
                     combines(builder.kind) ? fmt::format(", {}", name_of(builder.op)) : "");
}

}  // namespace

Type::Type(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

Type::Type(ScalarKind scalar) {
  // Never destroyed, so that types in static variables stay valid, and never counted, so that threads do
  // not contend for them.
  static const auto* const kScalars = [] {
    auto* nodes = new std::array<Node, static_cast<std::size_t>(ScalarKind::f64) + 1>();
    for (std::size_t i = 0; i < nodes->size(); ++i) (*nodes)[i].scalar = static_cast<ScalarKind>(i);
    return nodes;
  }();
  node_ =
      std::shared_ptr<const Node>(std::shared_ptr<void>(), &kScalars->at(static_cast<std::size_t>(scalar)));
}

Type Type::structure(std::vector<Type> fields) {
  const bool holds_builder = std::ranges::any_of(fields, ir::holds_builder);
  return TypeAccess::make(
      {.kind = Kind::structure, .parts = std::move(fields), .holds_builder = holds_builder});
}

Type Type::vector(Type element) {
  refuse_builder("vec", element);
  return TypeAccess::make({.kind = Kind::vector, .parts = {std::move(element)}});
}

Type Type::dictionary(Type key, Type value) {
  refuse_builder("dict", value);
  if (!ir::is_flat(key))
    ir::type_error("dict", "a key is a scalar or a struct of them, not " + key.to_string());
  return TypeAccess::make({.kind = Kind::dictionary, .parts = {std::move(key), std::move(value)}});
}

Type::Kind Type::kind() const { return node_->kind; }
ScalarKind Type::scalar() const { return expect(*this, Kind::scalar, "a scalar").scalar; }
const std::vector<Type>& Type::fields() const { return expect(*this, Kind::structure, "a struct").parts; }
const Type& Type::element() const { return expect(*this, Kind::vector, "a vector").parts[0]; }
const Type& Type::key() const { return expect(*this, Kind::dictionary, "a dictionary").parts[0]; }
const Type& Type::value() const { return expect(*this, Kind::dictionary, "a dictionary").parts[1]; }

std::string Type::to_string() const {
  if (is_scalar()) return std::string(name_of(node_->scalar));
  if (node_->builder) return describe(*node_->builder);
  std::string parts;
  for (const Type& part : node_->parts) parts += (parts.empty() ? "" : ", ") + part.to_string();
  return is_structure() ? "{" + parts + "}" : (is_vector() ? "vec[" : "dict[") + parts + "]";
}

bool Type::operator==(const Type& other) const {
  const Node& left = *node_;
  const Node& right = *other.node_;
  return &left == &right || (left.kind == right.kind && left.scalar == right.scalar &&
                             left.parts == right.parts && left.builder == right.builder);
}

std::ostream& operator<<(std::ostream& stream, const Type& type) { return stream << type.to_string(); }

namespace ir {

std::string_view name_of(BuilderKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"appender", "merger", "scanner", "vecmerger", "dictmerger", "partitioner"});
  return kNames.at(static_cast<std::size_t>(kind));
}

Type BuilderType::merged() const { return is_keyed() ? Type::structure({key, value}) : value; }

Type BuilderType::result() const {
  if (kind == BuilderKind::reduce) return value;
  if (kind == BuilderKind::hashed) return Type::dictionary(key, value);
  return Type::vector(kind == BuilderKind::partition ? Type::vector(value) : value);
}

Type builder_type(BuilderType builder) {
  const std::string_view name = name_of(builder.kind);
  if (builder.kind != BuilderKind::append && !is_flat(builder.value)) {
    type_error(name, "takes scalars or structs of them, not " + builder.value.to_string());
  }
  for (const Type& leaf : combines(builder.kind) ? leaves(builder.value) : std::vector<Type>()) {
    if (!is_combiner(builder.op) || !accepts(builder.op, leaf.scalar())) {
      type_error(name, fmt::format("cannot combine {} with {}", leaf.to_string(), name_of(builder.op)));
    }
  }
  static_cast<void>(builder.result());  // Throws if the result's type cannot exist.
  return TypeAccess::make(
      {.kind = Type::Kind::builder, .builder = std::move(builder), .holds_builder = true});
}

const BuilderType* as_builder(const Type& type) {
  const auto& builder = TypeAccess::node(type).builder;
  return builder ? &*builder : nullptr;
}

bool holds_builder(const Type& type) { return TypeAccess::node(type).holds_builder; }

bool is_builders(const Type& type) {
  return holds_builder(type) && (!type.is_structure() || std::ranges::all_of(type.fields(), is_builders));
}

bool is_flat(const Type& type) {
  return type.is_scalar() || (type.is_structure() && std::ranges::all_of(type.fields(), is_flat));
}

std::vector<Type> leaves(const Type& type) {
  if (!type.is_structure()) return {type};
  std::vector<Type> all;
  for (const Type& field : type.fields()) {
    for (Type& leaf : leaves(field)) all.push_back(std::move(leaf));
  }
  return all;
}

std::vector<BuilderType> builders_in(const Type& type) {
  std::vector<BuilderType> builders;
  if (!holds_builder(type)) return builders;
  for (const Type& leaf : leaves(type)) {
    if (const BuilderType* builder = as_builder(leaf)) builders.push_back(*builder);
  }
  return builders;
}

Type stored_type(const Type& type) {
  if (!type.is_dictionary()) return type;
  return Type::structure({Type::vector(Type::structure({type.key(), type.value()})),
                          Type::vector(ScalarKind::u64), Type::vector(ScalarKind::i32), ScalarKind::i64});
}

void type_error(std::string_view operation, const std::string& message) {
  throw Error(ErrorCode::type_mismatch, std::string(operation), message);
}

}  // namespace ir
}  // namespace spotweld

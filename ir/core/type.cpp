#include "ir/core/type.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ostream>
#include <set>

#include <fmt/format.h>

#include "ir/core/combiner.h"
#include "ir/core/error.h"
#include "ir/core/logical_type.h"
#include "ir/core/print.h"
#include "ir/core/spelling.h"

namespace spotweld {

struct Type::Node {
  Kind kind = Kind::scalar;
  ScalarKind scalar = ScalarKind::i64;
  std::vector<Type> parts;
  std::optional<ir::BuilderType> builder;
  std::vector<std::string> names;
  std::shared_ptr<const LogicalType> logical;
  std::optional<Type> category_values;
  std::string origin;
  unsigned kinds = 0;  ///< A bit for each kind of type under it, for each logical kind, and for any origin.
  std::size_t depth = 0;
  std::size_t size = 1;  ///< It and all its parts, each as often as it is written.
};

// Types are walked by recursion and in full, and a few lets can nest or double one without end.
constexpr std::size_t kDeepestType = 512;
constexpr std::size_t kLargestType = 100'000;

struct TypeAccess {
  using Node = Type::Node;
  static const Node& node(const Type& type) { return *type.node_; }
  static unsigned bit(Type::Kind kind) { return 1U << static_cast<unsigned>(kind); }
  static unsigned bit(LogicalKind kind) { return 1U << (16 + static_cast<unsigned>(kind)); }
  static constexpr unsigned kOriginBit = 1U << 15U;

  static unsigned kinds(const Type& type) {
    const Node& own = node(type);
    return own.kinds | bit(own.kind) | (own.logical ? bit(own.logical->kind) : 0) |
           (own.origin.empty() ? 0 : kOriginBit);
  }

  static Type logical(LogicalType parameters, std::optional<Type> category_values = std::nullopt) {
    return make({.kind = Type::Kind::logical,
                 .logical = std::make_shared<const LogicalType>(std::move(parameters)),
                 .category_values = std::move(category_values)});
  }
  static Type make(Node made) {
    const auto add = [&](const Type& part) {
      made.kinds |= kinds(part);
      made.depth = std::max(made.depth, node(part).depth + 1);
      made.size += node(part).size;
    };
    for (const Type& part : made.parts) add(part);
    if (made.builder) add(made.builder->merged());
    if (made.depth > kDeepestType)
      ir::type_error("type", fmt::format("nests more than {} deep", kDeepestType));
    if (made.size > kLargestType) ir::type_error("type", fmt::format("has more than {} parts", kLargestType));
    return Type(std::make_shared<const Node>(std::move(made)));
  }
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
  return fmt::format(
      "{}[{}{}{}]", name_of(builder.kind), has_key_type(builder.kind) ? builder.key.to_string() + ", " : "",
      builder.value.to_string(), combines(builder.kind) ? ", " + to_text(builder.combiner) : "");
}

std::string spell(const Type& type, bool with_origins) {
  const TypeAccess::Node& node = TypeAccess::node(type);
  const std::string origin =
      with_origins && !node.origin.empty() ? "@(origin: " + ir::text::quote(node.origin) + ") " : "";
  if (type.is_scalar()) return origin + std::string(name_of(node.scalar));
  if (node.builder) return describe(*node.builder);
  if (type.is_string()) return origin + "str";
  if (type.is_logical()) return origin + ir::logical_to_text(type);
  std::string parts;
  for (std::size_t i = 0; i < node.parts.size(); ++i) {
    if (i > 0) parts += ", ";
    if (!node.names.empty()) parts += ir::field_name_to_text(node.names[i]) + ": ";
    parts += spell(node.parts[i], with_origins);
  }
  if (type.is_nullable()) return parts + "?";
  if (type.is_structure()) return origin + "{" + parts + "}";
  return origin + (type.is_vector() ? "vec[" : type.is_simd() ? "simd[" : "dict[") + parts + "]";
}

void expect_unit(std::string_view name, TimeUnit unit, TimeUnit longest) {
  if (unit < longest)
    ir::type_error(
        name, fmt::format("the unit is {}, but may be {} at most", ir::name_of(unit), ir::name_of(longest)));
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

Type Type::structure(std::vector<Type> fields, std::vector<std::string> names) {
  if (!names.empty() && names.size() != fields.size())
    ir::type_error("struct", fmt::format("has {} fields, but {} names", fields.size(), names.size()));
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    refuse_builder("a struct with names", fields[i]);
    if (!seen.insert(names[i]).second) ir::type_error("struct", "two fields are named '" + names[i] + "'");
  }
  return TypeAccess::make({.kind = Kind::structure, .parts = std::move(fields), .names = std::move(names)});
}

Type Type::vector(Type element) {
  // As above.
  static const auto* const kOfScalars = [] {
    auto* nodes = new std::vector<Node>();
    for (unsigned kind = 0; kind <= static_cast<unsigned>(ScalarKind::f64); ++kind)
      nodes->push_back({.kind = Kind::vector,
                        .parts = {static_cast<ScalarKind>(kind)},
                        .kinds = TypeAccess::bit(Kind::scalar),
                        .depth = 1,
                        .size = 2});
    return nodes;
  }();
  if (element.is_scalar() && element.origin().empty())
    return Type(std::shared_ptr<const Node>(std::shared_ptr<void>(),
                                            &kOfScalars->at(static_cast<std::size_t>(element.scalar()))));
  refuse_builder("vec", element);
  return TypeAccess::make({.kind = Kind::vector, .parts = {std::move(element)}});
}

Type Type::dictionary(Type key, Type value) {
  refuse_builder("dict", value);
  refuse_builder("dict", key);
  ir::expect_supported(key);
  if (ir::holds(key, Kind::dictionary)) ir::type_error("dict", key.to_string() + " cannot be a key");
  return TypeAccess::make({.kind = Kind::dictionary, .parts = {std::move(key), std::move(value)}});
}

Type Type::string() { return TypeAccess::make({.kind = Kind::string}); }

Type Type::nullable(Type value) {
  refuse_builder("a nullable", value);
  if (value.is_nullable()) return value;
  return TypeAccess::make({.kind = Kind::nullable, .parts = {std::move(value)}});
}

Type Type::simd(ScalarKind lane) { return TypeAccess::make({.kind = Kind::simd, .parts = {lane}}); }

Type Type::i128() { return TypeAccess::logical({LogicalKind::i128}); }
Type Type::f16() { return TypeAccess::logical({LogicalKind::f16}); }
Type Type::date() { return TypeAccess::logical({LogicalKind::date}); }
Type Type::duration(TimeUnit unit) { return TypeAccess::logical({LogicalKind::duration, unit}); }
Type Type::uuid() { return TypeAccess::logical({LogicalKind::uuid}); }

Type Type::decimal(int precision, int scale) {
  if (precision < 1 || precision > ir::kMostDigits || scale < 0 || scale > precision) {
    ir::type_error("decimal",
                   fmt::format("has 1 to {} digits, and up to as many after the point, not {} and {}",
                               ir::kMostDigits, precision, scale));
  }
  return TypeAccess::logical({.kind = LogicalKind::decimal, .precision = precision, .scale = scale});
}

Type Type::time(TimeUnit unit) {
  expect_unit("time", unit, TimeUnit::second);
  return TypeAccess::logical({LogicalKind::time, unit});
}

Type Type::timestamp(TimeUnit unit, std::string zone) {
  return TypeAccess::logical({.kind = LogicalKind::timestamp, .unit = unit, .zone = std::move(zone)});
}

Type Type::interval(TimeUnit unit) {
  expect_unit("interval", unit, TimeUnit::microsecond);
  return TypeAccess::logical({LogicalKind::interval, unit});
}

Type Type::category(std::vector<std::string> categories, Type values) {
  if (!(values.is_string() || ir::is_single(values)) || values.is(LogicalKind::category))
    ir::type_error("enum", "the categories cannot be " + values.to_string());
  ir::expect_supported(values);
  std::set<std::string_view> seen;
  for (const std::string& category : categories) {
    if (!seen.insert(category).second) ir::type_error("enum", "the category '" + category + "' is repeated");
  }
  return TypeAccess::logical({.kind = LogicalKind::category, .categories = std::move(categories)},
                             std::move(values));
}

Type Type::unsupported(std::string cause) {
  return TypeAccess::logical({.kind = LogicalKind::unsupported, .cause = std::move(cause)});
}

Type::Kind Type::kind() const { return node_->kind; }
ScalarKind Type::scalar() const { return expect(*this, Kind::scalar, "a scalar").scalar; }
const std::vector<Type>& Type::fields() const { return expect(*this, Kind::structure, "a struct").parts; }
const Type& Type::element() const { return expect(*this, Kind::vector, "a vector").parts[0]; }
const Type& Type::key() const { return expect(*this, Kind::dictionary, "a dictionary").parts[0]; }
const Type& Type::value() const { return expect(*this, Kind::dictionary, "a dictionary").parts[1]; }
ScalarKind Type::lane() const { return expect(*this, Kind::simd, "a simd value").parts[0].scalar(); }
const Type& Type::non_null() const { return is_nullable() ? node_->parts[0] : *this; }

const std::vector<std::string>& Type::field_names() const {
  return expect(*this, Kind::structure, "a struct").names;
}

const LogicalType& Type::logical() const { return *expect(*this, Kind::logical, "a logical type").logical; }

const Type& Type::category_values() const {
  if (!node_->category_values) ir::type_error("type", to_string() + " has no categories");
  return *node_->category_values;
}

const std::string& Type::origin() const { return non_null().node_->origin; }

Type Type::with_origin(std::string origin) const {
  if (is_nullable()) return nullable(non_null().with_origin(std::move(origin)));
  if (origin == node_->origin) return *this;
  refuse_builder("a type with an origin", *this);
  Node copy = *node_;
  copy.origin = std::move(origin);
  return Type(std::make_shared<const Node>(std::move(copy)));
}

std::string Type::to_string() const { return spell(*this, false); }
std::string Type::to_string_with_origins() const { return spell(*this, true); }

bool Type::operator==(const Type& other) const {
  const Node& left = *node_;
  const Node& right = *other.node_;
  return &left == &right ||
         (left.kind == right.kind && left.scalar == right.scalar && left.parts == right.parts &&
          left.names == right.names && left.builder == right.builder &&
          (left.logical == right.logical || *left.logical == *right.logical) &&
          left.category_values == right.category_values);
}

std::ostream& operator<<(std::ostream& stream, const Type& type) { return stream << type.to_string(); }

namespace ir {

std::string_view name_of(BuilderKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"appender", "merger", "scanner", "vecmerger", "dictmerger", "partitioner", "groupmerger"});
  return kNames.at(static_cast<std::size_t>(kind));
}

Type BuilderType::merged() const { return is_keyed() ? Type::structure({key, value}) : value; }

Type BuilderType::total() const {
  return combiner.custom != nullptr && combiner.custom->finish ? combiner.custom->finish->body.type() : value;
}

Type BuilderType::result() const {
  if (kind == BuilderKind::reduce) return total();
  if (kind == BuilderKind::hashed) return Type::dictionary(key, total());
  if (kind == BuilderKind::group) return Type::dictionary(key, Type::vector(value));
  return Type::vector(kind == BuilderKind::partition ? Type::vector(value) : total());
}

Type builder_type(BuilderType builder) {
  const std::string_view name = name_of(builder.kind);
  if (builder.kind != BuilderKind::append && builder.kind != BuilderKind::group && !is_flat(builder.value)) {
    type_error(name, "takes scalars or structs of them, not " + builder.value.to_string());
  }
  if (combines(builder.kind)) check_combiner(name, builder.combiner, builder.value);
  static_cast<void>(builder.result());  // Throws if the result's type cannot exist.
  return TypeAccess::make({.kind = Type::Kind::builder, .builder = std::move(builder)});
}

const BuilderType* as_builder(const Type& type) {
  const auto& builder = TypeAccess::node(type).builder;
  return builder ? &*builder : nullptr;
}

bool holds(const Type& type, Type::Kind kind) {
  return (TypeAccess::kinds(type) & TypeAccess::bit(kind)) != 0;
}
bool holds(const Type& type, LogicalKind kind) {
  return (TypeAccess::kinds(type) & TypeAccess::bit(kind)) != 0;
}

bool has_loose_keys(const Type& type) {
  return holds(type, Type::Kind::nullable) || holds(type, LogicalKind::f16) ||
         holds(type, LogicalKind::interval);
}

bool have_same_origins(const Type& left, const Type& right) {
  if (((TypeAccess::kinds(left) | TypeAccess::kinds(right)) & TypeAccess::kOriginBit) == 0) return true;
  const TypeAccess::Node& first = TypeAccess::node(left);
  const TypeAccess::Node& second = TypeAccess::node(right);
  return first.origin == second.origin && std::ranges::equal(first.parts, second.parts, have_same_origins);
}

void expect_supported(const Type& type) {
  if (!holds(type, LogicalKind::unsupported)) return;
  if (type.is_logical()) {
    const std::string& cause = type.logical().cause;
    const std::size_t end = cause.find(": ");
    throw Error(ErrorCode::unsupported, end == std::string::npos ? "column" : cause.substr(0, end),
                end == std::string::npos ? cause : cause.substr(end + 2));
  }
  for (const Type& part : TypeAccess::node(type).parts) expect_supported(part);
}

bool holds_builder(const Type& type) { return holds(type, Type::Kind::builder); }

bool is_builders(const Type& type) {
  return holds_builder(type) && (!type.is_structure() || std::ranges::all_of(type.fields(), is_builders));
}

bool is_flat(const Type& type) {
  using enum Type::Kind;
  return !holds(type, vector) && !holds(type, dictionary) && !holds(type, string) && !holds(type, builder);
}

std::vector<Type> leaves(const Type& type) {
  if (type.is_nullable() || type.is_simd() || type.is_logical()) return leaves(stored_type(type));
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
  if (type.is_string()) return Type::vector(ScalarKind::u8);
  if (type.is_logical()) return storage_of(type.logical());
  if (type.is_nullable()) return Type::structure({type.non_null(), ScalarKind::boolean});
  if (type.is_simd()) return Type::structure(std::vector<Type>(kSimdLanes, type.lane()));
  if (type.is_structure() && !type.field_names().empty()) return Type::structure(type.fields());
  if (!type.is_dictionary()) return type;
  return Type::structure({Type::vector(Type::structure({type.key(), type.value()})),
                          Type::vector(ScalarKind::u64), Type::vector(ScalarKind::i32), ScalarKind::i64});
}

Type erased(const Type& type) {
  if (type.is_scalar()) return type.scalar();
  if (type.is_logical()) return storage_of(type.logical());
  if (type.is_dictionary()) return Type::dictionary(erased(type.key()), erased(type.value()));
  const Type stored = stored_type(type);
  if (stored.is_vector()) return Type::vector(erased(stored.element()));
  std::vector<Type> fields = stored.fields();
  for (Type& field : fields) field = erased(field);
  return Type::structure(std::move(fields));
}

void type_error(std::string_view operation, const std::string& message) {
  throw Error(ErrorCode::type_mismatch, std::string(operation), message);
}

Form form_of(const Type& type) {
  if (type.is_scalar() || (type.is_logical() && stored_type(type).is_scalar())) return Form::scalars;
  return type.is_vector() || type.is_string() ? Form::vectors : Form::structs;
}

ScalarKind stored_kind(const Type& type) {
  return type.is_scalar() ? type.scalar() : stored_type(type).scalar();
}

std::vector<Type> child_types(const Type& type) {
  if (form_of(type) == Form::scalars) return {};
  const Type stored = stored_type(type);
  return stored.is_vector() ? std::vector{stored.element()} : stored.fields();
}

}  // namespace ir

}  // namespace spotweld

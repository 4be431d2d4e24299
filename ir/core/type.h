#pragma once

// What the compiler knows of types beyond the public `Type`: builders, and how values are stored.

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <spotweld/type.h>

#include "ir/core/operators.h"

namespace spotweld::ir {

enum class BuilderKind : std::uint8_t {
  append,     ///< appender[T]: takes T, and gives vec[T] in arrival order.
  reduce,     ///< merger[T, op]: takes T, and gives them all combined.
  scan,       ///< scanner[T, op]: takes T, and gives vec[T] of every prefix combined.
  indexed,    ///< vecmerger[T, op](vec): takes {i64, T}, and combines each into the vector.
  hashed,     ///< dictmerger[K, V, op]: takes {K, V}, and gives dict[K, V] with keys as first seen.
  partition,  ///< partitioner[T](n): takes {i64, T}, and gives n groups, each in arrival order.
  group,      ///< groupmerger[K, V]: takes {K, V}, and gives dict[K, vec[V]], both in arrival order.
};

/// The builder's name in IR text.
std::string_view name_of(BuilderKind kind);

/// Whether builders of this kind combine values with an operator.
constexpr bool combines(BuilderKind kind) {
  return kind != BuilderKind::append && kind < BuilderKind::partition;
}

/// Whether builders of this kind give a dictionary.
constexpr bool has_key_type(BuilderKind kind) {
  return kind == BuilderKind::hashed || kind == BuilderKind::group;
}

struct CustomCombiner;

/// How a builder combines two values: with an operator, scalar by scalar, or with a function. See combiner.h.
struct Combiner {
  Combiner(BinaryOp builtin = BinaryOp::add) : op(builtin) {}  // NOLINT(google-explicit-constructor)
  explicit Combiner(CustomCombiner function);

  /// Whether values may be combined in any order.
  [[nodiscard]] bool is_commutative() const;
  /// The same, but its totals are its accumulators as they are. It must have no `enter`.
  [[nodiscard]] Combiner unfinished() const;
  bool operator==(const Combiner& other) const;

  BinaryOp op = BinaryOp::add;  ///< Unless it is custom.
  std::shared_ptr<const CustomCombiner> custom;
};

struct BuilderType {
  BuilderKind kind = BuilderKind::append;
  Type value = ScalarKind::i64;
  Combiner combiner;           ///< Where the kind `combines`.
  Type key = ScalarKind::i64;  ///< Where the kind is keyed.

  [[nodiscard]] bool is_keyed() const { return kind >= BuilderKind::indexed; }
  /// What `merge` takes.
  [[nodiscard]] Type merged() const;
  /// The type of combined values, which for a sum of decimals is wider than theirs.
  [[nodiscard]] Type total() const;
  /// What `result` gives.
  [[nodiscard]] Type result() const;
  bool operator==(const BuilderType&) const = default;
};

/// Throws unless such a builder can exist.
Type builder_type(BuilderType builder);
/// Null unless `type` is one builder.
const BuilderType* as_builder(const Type& type);

/// Whether a builder is anywhere in `type`.
bool holds_builder(const Type& type);
/// Whether `type` is a builder, or a struct of nothing but such.
bool is_builders(const Type& type);
/// Whether `type` is a scalar or logical: one value with no parts to name.
inline bool is_single(const Type& type) { return type.is_scalar() || type.is_logical(); }
/// Whether `type` is stored as nothing but scalars.
bool is_flat(const Type& type);

/// Whether a type of that kind is anywhere in `type`, or in what a builder takes.
bool holds(const Type& type, Type::Kind kind);

/// The same for a logical type.
bool holds(const Type& type, LogicalKind kind);
/// Whether equal keys of `type` can differ in more than a float's bits: under a null, or as a half-precision
/// float or an interval.
bool has_loose_keys(const Type& type);
/// Whether two equal types also have equal origins, at every depth.
bool have_same_origins(const Type& left, const Type& right);
/// Throws the cause of the first unsupported column in `type`, if there is one.
void expect_supported(const Type& type);
/// What is left of `type` once its structs, nullables, simd values and logical types are taken apart, in
/// order.
std::vector<Type> leaves(const Type& type);

/// The builders in `type`, in order.
std::vector<BuilderType> builders_in(const Type& type);

/// Given one item for each builder in a struct, those for the builders in one of its fields.
template <class T>
std::vector<T> builders_of_field(const std::vector<T>& items, const Type& structure, std::size_t field) {
  const auto count = [&](std::size_t i) { return std::ssize(builders_in(structure.fields()[i])); };
  if (items.empty()) return {};
  auto first = items.begin();
  for (std::size_t i = 0; i < field; ++i) first += count(i);
  return {first, first + count(field)};
}

/// The parts of the struct as which a dictionary is stored. Its index is `slots` or `direct`, and the other
/// is empty. Both may be empty if there are no entries. See key_hash.h.
enum DictionaryPart : std::uint8_t {
  kEntries,    ///< vec[{K, V}], as first seen.
  kSlots,      ///< vec[u64]: an open-addressed table of (hash, entry + 1) pairs, with 0 for a free slot.
  kDirect,     ///< vec[i32]: entry + 1, or 0, for each integer key from `kDirectLow` up.
  kDirectLow,  ///< i64.
};

/// The parts of the struct as which a nullable is stored. Under a null, the payload may be any value.
enum NullablePart : std::uint8_t { kPayload, kIsValid };

inline constexpr std::size_t kSimdLanes = 4;

/// The plain struct that stands for a dictionary, a nullable, a simd value or a named struct, the vec[u8]
/// that stands for a string, or the numbers that stand for a logical type. Any other type is stored as
/// itself.
Type stored_type(const Type& type);

/// Strings, nullables, simd values, field names and logical types are *labels* on a stored type, and no back
/// end sees them. This takes them off at every depth. `type` must hold no builder.
Type erased(const Type& type);

/// Throws a type error about `operation`.
[[noreturn]] void type_error(std::string_view operation, const std::string& message);

enum class Form : std::uint8_t { scalars, structs, vectors };

/// How elements of `type` are stored. See `stored_type`.
Form form_of(const Type& type);
/// The kind of a type whose form is scalars.
ScalarKind stored_kind(const Type& type);
/// The types of the children that a chunk of such elements has.
std::vector<Type> child_types(const Type& type);

}  // namespace spotweld::ir

#pragma once

// What the compiler knows of types beyond the public `Type`: builders, and how values are stored.

#include <cstdint>
#include <string_view>
#include <vector>

#include <spotweld/type.h>

#include "ir/operators.h"

namespace spotweld::ir {

enum class BuilderKind : std::uint8_t {
  append,     ///< appender[T]: takes T, and gives vec[T] in arrival order.
  reduce,     ///< merger[T, op]: takes T, and gives them all combined.
  scan,       ///< scanner[T, op]: takes T, and gives vec[T] of every prefix combined.
  indexed,    ///< vecmerger[T, op](vec): takes {i64, T}, and combines each into the vector.
  hashed,     ///< dictmerger[K, V, op]: takes {K, V}, and gives dict[K, V] with keys as first seen.
  partition,  ///< partitioner[T](n): takes {i64, T}, and gives n groups, each in arrival order.
};

/// The builder's name in IR text.
std::string_view name_of(BuilderKind kind);

/// Whether builders of this kind combine values with an operator.
constexpr bool combines(BuilderKind kind) {
  return kind != BuilderKind::append && kind != BuilderKind::partition;
}

struct BuilderType {
  BuilderKind kind = BuilderKind::append;
  Type value = ScalarKind::i64;
  BinaryOp op = BinaryOp::add;  ///< Where the kind `combines`.
  Type key = ScalarKind::i64;   ///< Where the kind is keyed.

  [[nodiscard]] bool is_keyed() const { return kind >= BuilderKind::indexed; }
  /// What `merge` takes.
  [[nodiscard]] Type merged() const;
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
/// Whether `type` is a scalar, or a struct of nothing but such.
bool is_flat(const Type& type);

/// What is left of `type` once its structs are taken apart, in order.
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

/// The struct that stands for a dictionary. Any other type is stored as itself.
Type stored_type(const Type& type);

/// Throws a type error about `operation`.
[[noreturn]] void type_error(std::string_view operation, const std::string& message);

}  // namespace spotweld::ir

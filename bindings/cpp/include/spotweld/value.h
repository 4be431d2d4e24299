#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/type.h>

namespace spotweld {

/// Says how a C++ type maps to an IR type. See codec.h.
template <class T>
struct Codec;

namespace detail {
struct Access;
}

/// Data whose type is known at run time: a result, or an argument. Immutable, and cheap to copy. An accessor
/// for another type throws.
class SPOTWELD_API Value {
 public:
  template <ScalarType T>
  explicit Value(T scalar) : Value(kind_of<T>, &scalar) {}

  /// A copy of `text`, which must be UTF-8.
  static Value string(std::string_view text);
  /// A scalar or a logical value from its text, such as "2024-02-29" or "1.50". Throws if that would round.
  static Value parse(std::string_view text, const Type& type);
  /// The null of `type`, or of its nullable form.
  static Value null(const Type& type);
  /// `value` in the nullable form of its type.
  static Value nullable(const Value& value);
  /// There is one name for each field, or none at all.
  static Value structure(const std::vector<Value>& fields, std::vector<std::string> names = {});
  /// Four scalars of one type.
  static Value simd(const std::vector<Value>& lanes);
  /// From a vector of {key, value} structs. A repeated key is an error.
  static Value dictionary(const Value& entries);
  /// A vector that holds a copy of each of `elements`.
  static Value vector(const Type& element, const std::vector<Value>& elements);
  /// A vector that holds a copy of each of `texts`, which must be UTF-8.
  static Value strings(std::span<const std::string_view> texts);

  // These make vectors with no copy.

  /// Scalars that lie `stride` bytes apart. It borrows them, unless `owner` keeps them alive.
  static Value view(ScalarKind kind, const void* data, std::int64_t length, std::int64_t stride,
                    std::shared_ptr<const void> owner = nullptr);
  /// Bools that take one bit each, low bits first, from bit `offset` of `data` on: an Arrow bitmap.
  static Value bitmap(const void* data, std::int64_t offset, std::int64_t length,
                      std::shared_ptr<const void> owner = nullptr);
  /// Structs, from one or more vectors of one length.
  static Value zip(const std::vector<Value>& columns, std::vector<std::string> names = {});
  /// Vectors of one type, end to end.
  static Value chain(const Type& element, const std::vector<Value>& vectors);
  /// Vectors, of which the i-th lies between offsets i and i + 1 of `elements`. The offsets are i32 or i64.
  /// They are checked now, and must not change afterwards.
  static Value segments(const Value& offsets, const Value& elements);
  /// Likewise strings, in packed bytes of u8 or i8. These too are checked now, and must not change.
  static Value strings(const Value& offsets, const Value& bytes);
  /// `payloads`, with a null wherever `validity`, a vector of as many bools, is false.
  static Value with_validity(const Value& payloads, const Value& validity);

  /// What `stored` means as the logical `type`, element by element if it is a vector. Nothing is checked.
  static Value from_storage(const Type& type, const Value& stored);

  [[nodiscard]] const Type& type() const { return type_; }

  /// The value as a C++ type, such as `double` or `Vec<float>`. What is on a GPU is copied to the host.
  template <class T>
  [[nodiscard]] T as() const {
    if (!Codec<T>::accepts(type_)) refuse_cast();
    return Codec<T>::decode(to_host());
  }

  [[nodiscard]] bool is_null() const;
  /// What a nullable value holds. Throws if it is null. Any other value gives itself.
  [[nodiscard]] Value non_null() const;
  /// A string's bytes, which last as long as the value or the vector that it came from. Throws if they are on
  /// a GPU.
  [[nodiscard]] std::string_view text() const;

  /// A scalar or a logical value as the text that `parse` reads.
  [[nodiscard]] std::string format() const;
  /// The numbers that store a logical value, or a vector of them, with no copy. `LogicalKind` lists them.
  [[nodiscard]] Value storage() const;

  /// How many elements a vector has, entries a dictionary, fields a struct, or lanes a simd value.
  [[nodiscard]] std::int64_t size() const;
  /// One of those. A dictionary's entry is a {key, value} struct.
  [[nodiscard]] Value operator[](std::int64_t index) const;
  [[nodiscard]] Value operator[](std::string_view field) const;

  /// A dictionary's entries as a vector, with the keys as first seen.
  [[nodiscard]] Value entries() const;
  /// A dictionary's value for `key`, if it has one. A time or a decimal is sought by value, in any unit or
  /// scale.
  [[nodiscard]] std::optional<Value> find(const Value& key) const;

  /// Of a vector of structs, the vector of one field.
  [[nodiscard]] Value column(std::size_t field) const;
  [[nodiscard]] Value column(std::string_view field) const;
  /// Of a vector of vectors or strings, its `size() + 1` offsets, i32 or i64, and the elements or bytes that
  /// they point into.
  [[nodiscard]] Value offsets() const;
  [[nodiscard]] Value elements() const;
  /// Of a vector of nullables, which are not null, and what they hold. Under a null, that is arbitrary.
  [[nodiscard]] Value validity() const;
  [[nodiscard]] Value payloads() const;
  /// The address of a scalar, or of a vector's scalars, which in a result are always packed. Throws if they
  /// are on a GPU.
  [[nodiscard]] const void* data() const;

  /// The GPU that holds the value's vectors, as CUDA numbers them. If they are in several places, it is the
  /// first GPU among those.
  [[nodiscard]] std::optional<int> gpu() const;
  /// The address on that GPU of a vector's packed scalars, or null if it is empty. Throws if they are on the
  /// host.
  [[nodiscard]] const void* gpu_data() const;
  /// The value with a copy in the host's memory of all that is on a GPU. No memory limit counts the copy.
  [[nodiscard]] Value to_host() const;

 private:
  friend struct detail::Access;
  Value(ScalarKind kind, const void* scalar);
  Value(Type type, std::shared_ptr<const void> data);
  [[noreturn]] void refuse_cast() const;

  Type type_;
  std::shared_ptr<const void> data_;
};

}  // namespace spotweld

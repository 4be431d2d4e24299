#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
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

  /// A vector over scalars that lie `stride` bytes apart. It borrows them, unless `owner` keeps them alive.
  static Value view(ScalarKind kind, const void* data, std::int64_t length, std::int64_t stride,
                    std::shared_ptr<const void> owner = nullptr);
  /// A vector of structs over one or more vectors of one length, with no copy.
  static Value zip(const std::vector<Value>& columns);
  /// Vectors of one type, end to end, with no copy.
  static Value chain(const Type& element, const std::vector<Value>& vectors);
  /// A vector that holds a copy of each of `elements`.
  static Value vector(const Type& element, const std::vector<Value>& elements);
  static Value structure(const std::vector<Value>& fields);

  [[nodiscard]] const Type& type() const { return type_; }

  /// The value as a C++ type, such as `double` or `Vec<float>`.
  template <class T>
  [[nodiscard]] T as() const {
    if (!Codec<T>::accepts(type_)) refuse_cast();
    return Codec<T>::decode(*this);
  }

  /// How many elements a vector has, entries a dictionary, or fields a struct.
  [[nodiscard]] std::int64_t size() const;
  /// One of those. A dictionary's entry is a {key, value} struct.
  [[nodiscard]] Value operator[](std::int64_t index) const;

  /// A dictionary's entries as a vector, with the keys as first seen.
  [[nodiscard]] Value entries() const;
  /// Of a vector of structs, the vector of one field.
  [[nodiscard]] Value column(std::size_t field) const;
  /// Of a vector of vectors, its `size() + 1` offsets, i32 or i64, and the elements that they point into.
  [[nodiscard]] Value offsets() const;
  [[nodiscard]] Value elements() const;
  /// The address of a scalar, or of a vector's scalars, which in a result are always packed.
  [[nodiscard]] const void* data() const;

 private:
  friend struct detail::Access;
  Value(ScalarKind kind, const void* scalar);
  Value(Type type, std::shared_ptr<const void> data);
  [[noreturn]] void refuse_cast() const;

  Type type_;
  std::shared_ptr<const void> data_;
};

}  // namespace spotweld

#pragma once

// Data as programs take and give it: columns that are read in place, and never written.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "ir/core/scalar.h"
#include "ir/core/type.h"

namespace spotweld::ir {

/// The memory of one GPU, which the host cannot address. It lasts as long as the process does.
class DeviceSpace {
 public:
  DeviceSpace() = default;
  DeviceSpace(const DeviceSpace&) = delete;
  DeviceSpace& operator=(const DeviceSpace&) = delete;
  virtual ~DeviceSpace() = default;

  /// As CUDA numbers the GPUs.
  [[nodiscard]] virtual int number() const = 0;
  /// Copies to the host, and waits. Any thread may call it.
  virtual void read(std::byte* to, const std::byte* from, std::size_t bytes) const = 0;
};

class DeferredInput;
class Source;

/// Scalars in memory of any alignment, or in a source.
struct Column {
  /// The stride of bools that take one bit each, low bits first, as in Arrow's bitmaps.
  static constexpr std::int64_t kBitStride = std::numeric_limits<std::int64_t>::min();

  ScalarKind kind = ScalarKind::i64;
  const std::byte* data = nullptr;
  std::int64_t stride = 0;             ///< In bytes. May be zero or negative.
  std::shared_ptr<const void> owner;   ///< Keeps `data` alive, unless it is borrowed.
  bool is_result = false;              ///< Whether Spotweld allocated it to be handed out.
  std::uint8_t first_bit = 0;          ///< Of a bitmap's first byte.
  const DeviceSpace* space = nullptr;  ///< Where `data` points, unless that is the host's memory.
  /// If there is one, `owner` keeps it alive, and `data` counts packed bytes from its first scalar.
  const Source* source = nullptr;
  std::uintptr_t tag = 0;  ///< By which a binding knows it again. Unlike tags are never one input.

  /// It points at eight zero bytes.
  static Column empty(ScalarKind kind);

  /// Where element `index` is, in bytes, or for a bitmap in bits.
  [[nodiscard]] std::uint64_t address(std::int64_t index = 0) const;
  void move_to(std::uint64_t address);

  /// On a GPU or in a source, each call is a copy.
  [[nodiscard]] Scalar at(std::int64_t index) const;
  [[nodiscard]] bool is_bitmap() const { return stride == kBitStride; }
  [[nodiscard]] bool is_packed() const { return stride == size_of(kind); }
};

/// A result column that takes over `values`, which hold packed scalars of `kind`.
template <class T>
Column own_column(ScalarKind kind, std::vector<T> values) {
  auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  const auto* data = reinterpret_cast<const std::byte*>(owner->data());
  return {kind, data, size_of(kind), std::move(owner), true};
}

class Value;

/// A run of a vector's elements.
struct Chunk {
  Form form = Form::scalars;
  std::int64_t length = 0;
  Column column;                ///< The scalars, or `length + 1` offsets (i32 or i64) into the one child.
  std::vector<Chunk> children;  ///< The structs' fields, or the vectors' elements.

  static Chunk of(Column column, std::int64_t length) {
    return {Form::scalars, length, std::move(column), {}};
  }
  static Chunk empty(const Type& element);

  [[nodiscard]] std::int64_t offset(std::int64_t index) const { return column.at(index).as<std::int64_t>(); }
  [[nodiscard]] Chunk slice(std::int64_t start, std::int64_t size) const;
  [[nodiscard]] Value at(std::int64_t index) const;
  /// Whether it can be handed out as it is: packed result columns, with offsets that span their child.
  [[nodiscard]] bool is_result() const;
};

/// The elements of one or more chunks, end to end. Cheap to copy.
class Vector {
 public:
  explicit Vector(Chunk chunk);
  /// Drops the empty chunks, but keeps one if there is no other.
  explicit Vector(std::vector<Chunk> chunks);

  [[nodiscard]] std::int64_t length() const { return data_->ends.back(); }
  [[nodiscard]] const std::vector<Chunk>& chunks() const { return data_->chunks; }
  [[nodiscard]] std::int64_t chunk_start(std::size_t chunk) const {
    return chunk == 0 ? 0 : data_->ends[chunk - 1];
  }
  /// The chunk that holds element `index`.
  [[nodiscard]] std::size_t chunk_at(std::int64_t index) const;

  [[nodiscard]] Value at(std::int64_t index) const;
  [[nodiscard]] Vector slice(std::int64_t start, std::int64_t size) const;
  [[nodiscard]] bool is_result() const { return chunks().size() == 1 && chunks()[0].is_result(); }
  /// The same for every copy of this object, for as long as one exists.
  [[nodiscard]] const void* identity() const { return data_.get(); }

 private:
  struct Data {
    std::vector<Chunk> chunks;
    std::vector<std::int64_t> ends;
  };
  std::shared_ptr<const Data> data_;
};

/// Vectors of one length as a vector of structs, split wherever any of them is.
Vector zip(std::span<const Vector> vectors);
/// Of a vector of structs, the vector of one field.
Vector field_of(const Vector& structs, std::size_t field);
/// The vectors end to end, without a copy.
Vector chain(std::span<const Vector> vectors);

/// What the interpreter keeps for a builder.
class ReferenceBuilder;

class Value {
 public:
  using Fields = std::vector<Value>;

  // NOLINTBEGIN(google-explicit-constructor)
  Value(Scalar scalar = {}) : data_(scalar) {}
  Value(Fields fields) : data_(std::move(fields)) {}
  Value(Vector vector) : data_(std::move(vector)) {}
  Value(std::shared_ptr<ReferenceBuilder> builder) : data_(std::move(builder)) {}
  Value(std::shared_ptr<const DeferredInput> deferred) : data_(std::move(deferred)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_scalar() const { return std::holds_alternative<Scalar>(data_); }
  [[nodiscard]] bool is_structure() const { return std::holds_alternative<Fields>(data_); }
  [[nodiscard]] bool is_vector() const { return std::holds_alternative<Vector>(data_); }

  [[nodiscard]] const Scalar& scalar() const { return std::get<Scalar>(data_); }
  [[nodiscard]] std::int64_t integer() const { return scalar().as<std::int64_t>(); }
  [[nodiscard]] const Fields& fields() const { return std::get<Fields>(data_); }
  [[nodiscard]] const Vector& vector() const { return std::get<Vector>(data_); }
  [[nodiscard]] ReferenceBuilder& builder() const {
    return *std::get<std::shared_ptr<ReferenceBuilder>>(data_);
  }
  /// Null unless the value is one. Only a graph's input may be.
  [[nodiscard]] const DeferredInput* deferred() const {
    const auto* held = std::get_if<std::shared_ptr<const DeferredInput>>(&data_);
    return held == nullptr ? nullptr : held->get();
  }

 private:
  std::variant<Scalar, Fields, Vector, std::shared_ptr<ReferenceBuilder>,
               std::shared_ptr<const DeferredInput>>
      data_;
};

/// The scalars of a flat value, in order, and the way back.
std::vector<Scalar> flatten(const Value& value);
Value unflatten(const Type& type, std::span<const Scalar> scalars);

/// `value` with each of its outermost vectors replaced by what `replace` gives for it and its element type.
Value map_vectors(const Value& value, const Type& type,
                  const std::function<Vector(const Vector&, const Type&)>& replace);

}  // namespace spotweld::ir

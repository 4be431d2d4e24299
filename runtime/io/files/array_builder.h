#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <spotweld/formats.h>

namespace spotweld::io {

/// The elements of an array, growing as data arrives, so that memory follows what a file holds and not what
/// its header claims. Unlike a vector's, its large blocks grow by remapping, and are never held twice.
class ArrayBuilder {
 public:
  /// Adds `count` bytes, for the caller to fill.
  std::span<char> extend(std::size_t count) {
    if (count > capacity_ - size_) reallocate(size_ + count + size_ / 2);
    size_ += count;
    return bytes().last(count);
  }

  template <ScalarType T>
  void append(T value) {
    std::memcpy(extend(sizeof(T)).data(), &value, sizeof(T));
  }

  void append_all(const ArrayBuilder& other) {
    if (other.size_ > 0) std::memcpy(extend(other.size_).data(), other.data_.get(), other.size_);
  }

  template <ScalarType T>
  [[nodiscard]] T at(std::size_t index) const {
    T value;
    std::memcpy(&value, data_.get() + index * sizeof(T), sizeof(T));
    return value;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<char> bytes() { return {data_.get(), size_}; }

  /// The array's `data` is never null.
  [[nodiscard]] DenseArray finish(ScalarKind kind, std::vector<std::int64_t> shape) &&;

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  void reallocate(std::size_t capacity);

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// As in NumPy.
inline constexpr std::size_t kMostAxes = 64;

/// The bytes that an array of `shape` takes, or nothing if an extent is negative or the size overflows.
[[nodiscard]] std::optional<std::int64_t> byte_count(std::span<const std::int64_t> shape,
                                                     std::int64_t item_size);

}  // namespace spotweld::io

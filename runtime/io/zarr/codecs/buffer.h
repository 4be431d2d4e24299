#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

namespace spotweld::io::zarr {

/// Memory that is used again and again, and never cleared.
class Buffer {
 public:
  /// Its first `size` bytes, which keep what they held.
  std::span<std::byte> first(std::size_t size) {
    if (size > capacity_) {
      std::byte* const old = data_.release();
      auto* const grown = static_cast<std::byte*>(std::realloc(old, size));
      data_.reset(grown == nullptr ? old : grown);
      if (grown == nullptr) throw std::bad_alloc();
      capacity_ = size;
    }
    return {data_.get(), size};
  }

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(std::byte* data) const { std::free(data); }
  };

  std::unique_ptr<std::byte, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace spotweld::io::zarr

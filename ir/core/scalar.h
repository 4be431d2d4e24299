#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include <spotweld/scalar_kind.h>

namespace spotweld::ir {

/// One number or truth value. Equality is of kind and bits, so a NaN equals itself.
struct Scalar {
  ScalarKind kind = ScalarKind::i64;
  /// An integer extended to 64 bits by its own signedness, or a float's bits. Kernels take the same word.
  std::uint64_t bits = 0;

  template <ScalarType T>
  static constexpr Scalar of(T value) {
    if constexpr (std::is_same_v<T, float>) {
      return {kind_of<T>, std::bit_cast<std::uint32_t>(value)};
    } else if constexpr (std::is_same_v<T, double>) {
      return {kind_of<T>, std::bit_cast<std::uint64_t>(value)};
    } else {
      return {kind_of<T>, static_cast<std::uint64_t>(value)};  // NOLINT(bugprone-signed-char-misuse)
    }
  }

  /// The value, as the C++ type of `kind`. Any integer can also be read as a 64-bit one.
  template <ScalarType T>
  [[nodiscard]] constexpr T as() const {
    if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  /// Reads a value from memory of any alignment. Any byte but zero is true.
  static Scalar load(ScalarKind kind, const void* address);
  void store(void* address) const;

  bool operator==(const Scalar&) const = default;
};

/// The shortest decimal text that reads back as `value`, with no suffix.
std::string to_string(Scalar value);

}  // namespace spotweld::ir

#pragma once

#include <cstdint>

#include <spotweld/scalar_kind.h>

namespace spotweld::compiler {

/// What the runtime's sort of numbers is asked for. A kernel passes it as one 32-bit word.
struct alignas(std::uint32_t) NumberOrder {
  ScalarKind kind = ScalarKind::i64;  ///< Of 32 or 64 bits.
  bool is_descending = false;
  bool gives_positions = false;  ///< Whether it gives where the numbers were, and not the numbers.
  std::uint8_t unused = 0;

  [[nodiscard]] ScalarKind output() const { return gives_positions ? ScalarKind::i64 : kind; }
};

}  // namespace spotweld::compiler

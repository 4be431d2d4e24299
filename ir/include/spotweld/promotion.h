#pragma once

// The type in which two numbers meet, by NumPy's rules. Nothing here is for programs to name.

#include <algorithm>
#include <optional>

#include <spotweld/scalar_kind.h>

namespace spotweld::detail {

struct OperandKind {
  ScalarKind kind;
  bool is_plain;  ///< Whether it is a C++ number.
};

constexpr std::optional<ScalarKind> common_kind(OperandKind left, OperandKind right) {
  using enum ScalarKind;
  if (left.kind == boolean || right.kind == boolean) return left.kind == boolean ? right.kind : left.kind;
  if (left.is_plain != right.is_plain) {
    const ScalarKind lazy = left.is_plain ? right.kind : left.kind;
    return is_float(left.is_plain ? left.kind : right.kind) && !is_float(lazy) ? f64 : lazy;
  }
  const ScalarKind low = std::min(left.kind, right.kind);
  const ScalarKind high = std::max(left.kind, right.kind);
  if (is_float(high)) return is_float(low) || size_of(low) <= 2 ? high : f64;
  if (is_signed(low) == is_signed(high)) return high;
  if (high == u64) return std::nullopt;
  return std::max(low, high == u8 ? i16 : high == u16 ? i32 : i64);
}

}  // namespace spotweld::detail

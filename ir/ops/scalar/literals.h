// What a constant means beside a logical value, as an untyped literal does in SQL.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/core/operators.h"
#include "ir/data/value.h"

namespace spotweld::ir::ops {

struct Constant {
  Value value;
  Type type;
};

/// Whether a constant is an operand of arithmetic, or is compared with the other value or stands in for it.
enum class Role : std::uint8_t { operand, peer };

constexpr Role role_of(BinaryOp op) {
  return is_comparison(op) || op == BinaryOp::min || op == BinaryOp::max ? Role::peer : Role::operand;
}

/// What `constant` stands for beside values of `other`, if that is not itself:
///
/// - A string is the category, the time, the decimal or the UUID that it spells.
/// - A number is a half beside halves. Beside a decimal, an integer has the narrowest of i32 and i64.
/// - As a peer, a float is the decimal that it prints as, a number is the category that it equals, and zero
/// is a
///   duration. Any constant takes the type `other`, if that holds it.
std::optional<Constant> adopt(const Constant& constant, const Type& other, Role role);

}  // namespace spotweld::ir::ops

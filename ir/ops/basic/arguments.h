#pragma once

// Reading an operation's arguments, and giving it tables.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/core/build.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"

namespace spotweld::ir::ops {

/// The value of a constant that is not null, whatever its type allows.
std::optional<Value> constant_payload(const Expr& value);

/// The text of a constant string, or of a string literal in IR text.
std::optional<std::string> constant_text(const Expr& text);
/// Throws a type error about `operation` and `role` if it has none.
std::string expect_constant_text(std::string_view operation, std::string_view role, const Expr& text);

/// More than any string has characters, and so little that a sum of a few cannot wrap.
inline constexpr std::int64_t kHugeCount = std::int64_t{1} << 48;

/// An integer of any type as an i64 from `-kHugeCount` to `kHugeCount`.
Expr as_count(const Expr& integer);
/// The same, if it is a constant.
std::optional<std::int64_t> constant_count(const Expr& integer);

inline Expr is_not(const Expr& condition) { return unary(UnaryOp::invert, condition); }
/// 1 or 0, as an i64.
inline Expr one_if(const Expr& condition) { return cast(ScalarKind::i64, condition); }

template <class T>
Chunk chunk_of(std::vector<T> values) {
  const std::int64_t length = std::ssize(values);
  return Chunk::of(own_column(kind_of<T>, std::move(values)), length);
}

template <class T>
Expr input_of(std::vector<T> values) {
  if (values.empty()) return input(Vector(Chunk::empty(kind_of<T>)), Type::vector(kind_of<T>));
  return input(Vector(chunk_of(std::move(values))), Type::vector(kind_of<T>));
}

/// Calls one of `functions`, which are the library's own and so need no linking.
Expr call_library(const Functions& functions, std::string_view name, Exprs arguments);

}  // namespace spotweld::ir::ops

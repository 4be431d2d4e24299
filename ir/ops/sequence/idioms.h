#pragma once

// Short forms that the operations on text and on signatures share.

#include <cstdint>

#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {

/// Whether an integer of up to 32 bits lies from `low` to `high`, both included.
inline Expr is_between(const Expr& number, std::int64_t low, std::int64_t high) {
  const Expr above = number - low;
  return (above.type() == ScalarKind::i32 ? cast(ScalarKind::u32, above) : above) <= high - low;
}

inline Expr is_false(const Expr& condition) { return condition == literal(false); }

/// It tests every element.
inline Expr any_of(const Expr& vector, const UnaryFunction& holds) {
  const auto one_if = [&](const Expr& element) { return cast(ScalarKind::i32, holds(element)); };
  return reduce(map(vector, one_if), BinaryOp::max) > 0;
}

inline Expr repeated(const Expr& value, const Expr& count) {
  return map(range(count), [&](const Expr& /*index*/) { return value; });
}

/// The integers from `start` up to `end`, as the input of a loop.
inline Expr between(const Expr& start, const Expr& end) { return make(Range{start, end, integer(1)}); }

inline Expr empty_vector(const Type& element) { return result(appender(element)); }

inline Expr joined(const Expr& front, const Expr& back) {
  return collect(back, merge_all(front, appender(front.type().element())));
}

}  // namespace spotweld::ir::ops

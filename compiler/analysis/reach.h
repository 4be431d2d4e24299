#pragma once

#include <cstdint>
#include <span>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::compiler {

/// The positions from `first` up to `end`.
struct Positions {
  std::int64_t first = 0;
  std::int64_t end = 0;
  [[nodiscard]] std::int64_t size() const { return end - first; }
};

/// Bounds the elements of an outside vector that some of a loop's iterations read, by interval arithmetic on
/// the values that the loop is given. Any thread may use it.
class Reach {
 public:
  /// `values` are those of the loop's free `variables`. The loop must outlive this.
  Reach(const ir::For& loop, const ir::Exprs& variables, std::span<const ir::Value> values);

  /// `vector` is one of those variables, and there is at least one iteration.
  [[nodiscard]] Positions of(const ir::Expr& vector, Positions iterations) const;

 private:
  const ir::For& loop_;
  /// Each integer's or bool's value, and each vector's length.
  ir::ExprMap<std::int64_t> given_;
};

}  // namespace spotweld::compiler

#pragma once

#include <optional>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Tells which values in a loop's body can be worked out for a later iteration without running it.
class PrefetchAnalysis {
 public:
  /// The index and the elements of an `inner` loop count as known too.
  explicit PrefetchAnalysis(const ir::For& loop, const ir::For* inner = nullptr);

  /// `expr`, of the body, as quick code that cannot fail, looks nothing up, and reads only what is known: the
  /// loop's index and elements, and variables from outside it.
  [[nodiscard]] std::optional<ir::Expr> prefetch_operand(const ir::Expr& expr) const;
  /// Whether `expr` is a variable from outside the loop, or a field of one.
  [[nodiscard]] bool is_outside(const ir::Expr& expr) const;

 private:
  ir::Expr expanded(const ir::Expr& expr, int& budget) const;

  ir::ExprSet outside_;
  ir::ExprSet known_;
  ir::ExprMap<ir::Expr> definitions_;
};

}  // namespace spotweld::compiler

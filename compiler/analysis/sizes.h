#pragma once

#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// What is known of the lengths of vectors, from the bindings that it has been told of.
class Sizes {
 public:
  /// Bindings must come in order.
  void note(const ir::Binding& binding);

  /// Cheap expressions that cannot fail, for the length of a vector or of a loop's input. There are several
  /// if it comes from a zip, and it exists only if they are all equal. A variable of which nothing is known
  /// gives its own `len`, and any other such expression gives none.
  [[nodiscard]] ir::Exprs of(const ir::Expr& vector) const;

 private:
  [[nodiscard]] ir::Exprs of_all(const ir::Exprs& vectors) const;
  [[nodiscard]] ir::Exprs of_range(const ir::Expr& range) const;
  [[nodiscard]] std::vector<ir::Exprs> of_results(const ir::For& loop) const;

  ir::ExprMap<ir::Exprs> known_;                ///< For vectors, and for the integers that are their lengths.
  ir::ExprMap<std::vector<ir::Exprs>> fields_;  ///< For the results of a loop over several builders.
};

/// Whether `input` is `rangeiter(0, n, 1)`, whose element is its index.
bool counts_from_zero(const ir::Expr& input);

/// Whether one of `sizes` is the same code as `size`.
bool has_size(const ir::Exprs& sizes, const ir::Expr& size);

}  // namespace spotweld::compiler

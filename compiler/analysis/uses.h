#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// How a let-bound variable is read.
struct Use {
  int count = 0;
  int as_loop_input = 0;
  int as_length = 0;
  bool is_looked_up = false;
  bool from_lambda = false;  ///< Whether a read is in a branch or a function that its binding is not in.
  bool as_whole = false;     ///< Whether a read is the value of a `merge`, or the body of a `let`.
};

ir::ExprMap<Use> count_uses(const ir::Expr& expr);

}  // namespace spotweld::compiler

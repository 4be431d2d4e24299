#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Rebuilds code in which some values change their types. Each variable takes the type of what it is now
/// given.
class Retyper {
 public:
  /// Sees each node first, and may give what replaces it.
  using Hook = std::function<std::optional<ir::Expr>(const ir::Expr&)>;

  explicit Retyper(Hook hook) : hook_(std::move(hook)) {}

  ir::Expr rewrite(const ir::Expr& expr);
  /// What stands for `variable` from now on.
  ir::Expr rebind(const ir::Expr& variable, const Type& type);
  /// The loop's inputs and body, rewritten for `builder`. They need not fit together yet.
  ir::For rewrite_loop(const ir::For& loop, const ir::Expr& builder);

 private:
  Hook hook_;
  ir::ExprMap<ir::Expr> variables_;
};

}  // namespace spotweld::compiler

#pragma once

#include <optional>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// What one iteration of a loop does to one of its builders.
struct Merges {
  static constexpr int kMany = 2;

  int most = 0;   ///< 0, 1 or `kMany`. A merge in an inner loop counts as many.
  int sites = 0;  ///< In how many places the code merges: 0, 1 or `kMany`.
  /// How many values it merges, if every iteration merges as many. It reads no variable of the loop.
  std::optional<ir::Expr> count;
  /// The `merge`, if there is one site.
  std::optional<ir::Expr> site;

  [[nodiscard]] bool is_once() const;
};

/// One for each builder of `loop`, in order.
std::vector<Merges> count_merges(const ir::For& loop);

/// About how many iterations of inner loops each of `loop`'s has, as an f64 that reads no variable of the
/// loop. Nothing, unless it has some and each is over such a range.
std::optional<ir::Expr> inner_work(const ir::For& loop);

/// The loop of `result(for(inputs, new builder, body))`, or null for any other expression. The builder may
/// be a struct of new builders.
const ir::For* whole_loop(const ir::Expr& expr);
/// The same, if its builder is one appender.
const ir::For* appending_loop(const ir::Expr& expr);

}  // namespace spotweld::compiler

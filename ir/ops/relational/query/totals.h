#pragma once

// The running totals of several measures, side by side in one struct that one builder combines.

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

struct Total {
  Expr term;  ///< What one row adds.
  Expr identity;
  BinaryFunction combine;           ///< Of two atoms.
  std::optional<BinaryOp> builtin;  ///< If that is all that `combine` does.
  bool is_commutative = true;
};

class Totals {
 public:
  /// Gives the field of the total, which is made only if there is none yet of that kind and those operands.
  std::size_t add(std::string_view kind, const Exprs& operands, const std::function<Total()>& make);

  [[nodiscard]] bool empty() const { return totals_.empty(); }
  [[nodiscard]] Expr term() const;
  [[nodiscard]] Expr identity() const;
  /// If it `is_reversed`, it is for terms that come last first.
  [[nodiscard]] Combiner combiner(bool is_reversed = false) const;

 private:
  struct Entry {
    std::string_view kind;
    Exprs operands;
    Total total;
  };

  std::vector<Entry> totals_;
};

}  // namespace spotweld::ir::ops

#pragma once

#include <optional>

#include "compiler/analysis/number_order.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// A number by which a sort orders its elements, with any NaNs last. It is cheap, and cannot fail.
struct SortKey {
  ir::Expr element;  ///< The variable that `number` reads.
  ir::Expr number;
  NumberOrder order;  ///< It gives positions unless the number is the element itself.

  [[nodiscard]] ir::Expr of(const ir::Expr& value) const;
};

/// The key, if all that the sort's comparison does is to order one, however it is written.
///
///   sort(v, |a, b| compare(b.$0, a.$0))  =>  x.$0, descending
std::optional<SortKey> find_sort_key(const ir::Sort& sort);

}  // namespace spotweld::compiler

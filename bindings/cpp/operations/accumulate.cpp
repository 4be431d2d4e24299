#include <string>

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/operations/accumulation.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::detail {

ir::ops::Accumulation accumulation_of(const AnyLazy& row_ids, const AnyLazy& column_ids,
                                      const AccumulateOptions& options) {
  const auto refuse = [](const std::string& message) {
    throw Error(ErrorCode::invalid_value, "accumulate", message);
  };
  if (options.missing == Missing::mark) refuse("missing must be error or drop");
  if (options.prefetch < 0) refuse(fmt::format("prefetch is {}, below 0", options.prefetch));
  return {{"row", unwrap(row_ids)}, {"column", unwrap(column_ids)}, options.missing == Missing::drop};
}

AnyLazy accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const AnyLazy& entries,
                   const AccumulateOptions& options) {
  const ir::Expr matrix = accumulation_of(row_ids, column_ids, options).matrix(unwrap(entries));
  return wrap(ir::ops::tidied(matrix, options.sort_indices, options.sum_duplicates));
}

}  // namespace spotweld::detail

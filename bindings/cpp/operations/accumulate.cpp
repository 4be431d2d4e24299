#include <string>

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/operations/accumulation.h"

namespace spotweld::detail {
namespace {

void check_accumulate_options(const AccumulateOptions& options) {
  const auto refuse = [](const std::string& message) {
    throw Error(ErrorCode::invalid_value, "accumulate", message);
  };
  if (options.missing == Missing::mark) refuse("missing must be error or drop");
  if (options.prefetch < 0) refuse(fmt::format("prefetch is {}, below 0", options.prefetch));
}

}  // namespace

ir::ops::Accumulation accumulation_of(const AnyLazy& row_ids, const AnyLazy& column_ids,
                                      const AccumulateOptions& options) {
  check_accumulate_options(options);
  return {{"row", unwrap(row_ids)}, {"column", unwrap(column_ids)}, options.missing == Missing::drop};
}

AnyLazy accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const AnyLazy& entries,
                   const AccumulateOptions& options) {
  check_accumulate_options(options);
  return spotweld::apply("accumulate", row_ids, column_ids, entries,
                         options.missing == Missing::drop ? "drop" : "error", options.sort_indices,
                         options.sum_duplicates);
}

}  // namespace spotweld::detail

#include "bindings/cli/inputs/load_matrix.h"

#include <exception>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <spotweld/accumulate.h>
#include <spotweld/error.h>

namespace spotweld::cli {

InputMatrix::InputMatrix(const MatrixSource& source, const Context& context)
    : name_(source.path == "-" ? "standard input" : source.path),
      context_(context),
      reader_(source.path, context),
      is_transposed_(source.is_transposed),
      rows_{"row", "--rows", "--row-field", reader_.shape().rows, reader_.row_ids()},
      columns_{"column", "--cols", "--col-field", reader_.shape().columns, reader_.column_ids()} {
  if (!is_transposed_) return;
  std::swap(rows_.size, columns_.size);
  std::swap(rows_.names, columns_.names);
}

Lazy<AnyCsr> InputMatrix::read(const AnyLazy& wanted_rows, const AnyLazy& wanted_columns) try {
  const auto next = [this]() -> std::optional<AnyLazy> {
    std::optional<AnyLazy> batch = reader_.next();
    if (!batch || !is_transposed_) return batch;
    return map(*batch,
               [](const AnyLazy& entry) { return tuple(entry.field(1), entry.field(0), entry.field(2)); });
  };
  const AccumulateOptions options{
      .missing = Missing::drop, .sum_duplicates = true, .prefetch = context_.options().threads == 1 ? 0 : 1};
  return context_.persist(accumulate(wanted_rows, wanted_columns, next, reader_.value_kind(), options));
} catch (const Error& error) {
  // The reader's own error names the file and the line, and a batch's number would mean nothing.
  std::rethrow_if_nested(error);
  if (error.code() != ErrorCode::out_of_memory) throw;
  throw Error(error.code(), name_,
              fmt::format("the {} x {} matrix does not fit: {}", rows_.size, columns_.size, error.what()));
}

}  // namespace spotweld::cli

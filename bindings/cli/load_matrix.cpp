#include "load_matrix.h"

#include <utility>

#include <spotweld/formats.h>
#include <spotweld/inputs.h>

namespace spotweld::cli {

InputMatrix load_matrix(const MatrixSource& source) {
  CooMatrix file = read_matrix(source.path);
  if (source.is_transposed) {
    std::swap(file.row_count, file.column_count);
    std::swap(file.rows, file.columns);
    std::swap(file.row_ids, file.column_ids);
  }
  return {.rows = {"row", "--rows", file.row_count, std::move(file.row_ids)},
          .columns = {"column", "--cols", file.column_count, std::move(file.column_ids)},
          .entry_rows = share(file.rows),
          .entry_columns = share(file.columns),
          .entry_values = share(file.values)};
}

}  // namespace spotweld::cli

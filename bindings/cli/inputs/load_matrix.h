#pragma once

#include <string>

#include <spotweld/matrix_reader.h>

#include "bindings/cli/inputs/axis.h"
#include "bindings/cli/options/commands.h"

namespace spotweld::cli {

/// A matrix as the command sees it, which is after `--transpose`.
class InputMatrix {
 public:
  /// Reads the shape and the ids.
  InputMatrix(const MatrixSource& source, const Context& context);

  [[nodiscard]] const Axis& rows() const { return rows_; }
  [[nodiscard]] const Axis& columns() const { return columns_; }

  /// The canonical matrix of the wanted positions, which are all that it holds. It can be read once.
  [[nodiscard]] Lazy<AnyCsr> read(const AnyLazy& wanted_rows, const AnyLazy& wanted_columns);

 private:
  std::string name_;
  Context context_;
  MatrixReader reader_;
  bool is_transposed_;
  Axis rows_;
  Axis columns_;
};

}  // namespace spotweld::cli

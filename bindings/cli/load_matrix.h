#pragma once

#include <spotweld/lazy.h>

#include "axis.h"
#include "commands.h"

namespace spotweld::cli {

/// A matrix as the command sees it, which is after `--transpose`.
struct InputMatrix {
  Axis rows;
  Axis columns;
  AnyLazy entry_rows;  ///< Positions from 0, as are `entry_columns`.
  AnyLazy entry_columns;
  AnyLazy entry_values;
};

[[nodiscard]] InputMatrix load_matrix(const MatrixSource& source);

}  // namespace spotweld::cli

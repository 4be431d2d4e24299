#pragma once

#include <vector>

#include "runtime/jobs/loader/atlas.h"
#include "runtime/jobs/loader/order.h"

namespace spotweld::jobs::loader {

/// The cells of some batches, in memory.
struct Window {
  WindowOrder order;
  std::vector<Row> rows;  ///< One for each cell of the order.
  std::vector<runtime::Bytes> owners;
};

/// `matrices` are the atlas's, reopened. They must outlive the window.
Window load_window(WindowOrder order, const std::vector<MatrixRows>& matrices, const Atlas& atlas);

}  // namespace spotweld::jobs::loader

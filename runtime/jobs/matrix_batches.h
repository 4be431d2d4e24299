#pragma once

#include <exception>
#include <optional>
#include <utility>

#include "runtime/io/matrices/matrix_market.h"

namespace spotweld::jobs {

/// A matrix's file of any format, as a stream of entries.
class MatrixBatches {
 public:
  explicit MatrixBatches(io::OpenMatrix matrix) : matrix_(std::move(matrix)) {}

  /// It has the shape, the ids and the kind of the values. Its entries must not be read.
  [[nodiscard]] const CooMatrix& outline() const { return matrix_.start; }
  /// Nothing at the end. After an error, it throws that error again.
  std::optional<CooMatrix> next(const ir::RunTasks& run);

 private:
  io::OpenMatrix matrix_;
  bool is_done_ = false;
  std::exception_ptr failure_;
};

}  // namespace spotweld::jobs

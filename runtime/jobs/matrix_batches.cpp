#include "runtime/jobs/matrix_batches.h"

#include <utility>

namespace spotweld::jobs {

std::optional<CooMatrix> MatrixBatches::next(const ir::RunTasks& run) {
  if (failure_) std::rethrow_exception(failure_);
  if (is_done_) return std::nullopt;
  if (matrix_.rest == nullptr) {
    is_done_ = true;
    CooMatrix& whole = matrix_.start;
    return CooMatrix{.rows = std::move(whole.rows),
                     .columns = std::move(whole.columns),
                     .values = std::move(whole.values)};
  }
  try {
    CooMatrix batch = matrix_.rest->read_batch(run);
    is_done_ = matrix_.rest->is_done();
    return batch;
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

}  // namespace spotweld::jobs

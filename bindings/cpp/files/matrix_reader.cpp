#include <spotweld/matrix_reader.h>

#include "bindings/cpp/access.h"
#include "runtime/jobs/anndata/matrix_entries.h"
#include "runtime/jobs/matrix_batches.h"

namespace spotweld {

CooMatrix read_matrix(const std::filesystem::path& path, const Context& context) {
  return jobs::anndata::open_matrix(path, detail::Access::engine(context)).finish(detail::tasks_of(context));
}

struct [[gnu::visibility("hidden")]] MatrixReader::State {
  Context context;
  jobs::MatrixBatches batches;
};

MatrixReader::MatrixReader(const std::filesystem::path& path, const Context& context)
    : state_(std::make_unique<State>(State{
          context, jobs::MatrixBatches(jobs::anndata::open_matrix(path, detail::Access::engine(context)))})) {
}

MatrixReader::MatrixReader(MatrixReader&& other) noexcept = default;
MatrixReader& MatrixReader::operator=(MatrixReader&& other) noexcept = default;
MatrixReader::~MatrixReader() = default;

Shape MatrixReader::shape() const {
  return {state_->batches.outline().row_count, state_->batches.outline().column_count};
}
ScalarKind MatrixReader::value_kind() const { return state_->batches.outline().values.kind; }
const std::vector<std::string>& MatrixReader::row_ids() const { return state_->batches.outline().row_ids; }
const std::vector<std::string>& MatrixReader::column_ids() const {
  return state_->batches.outline().column_ids;
}

std::optional<AnyLazy> MatrixReader::next() {
  const std::optional<CooMatrix> batch = state_->batches.next(detail::tasks_of(state_->context));
  if (!batch) return std::nullopt;
  return zip(share(batch->rows), share(batch->columns), share(batch->values));
}

}  // namespace spotweld

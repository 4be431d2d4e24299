#include <exception>
#include <utility>

#include <spotweld/matrix_reader.h>

#include "bindings/cpp/access.h"
#include "runtime/io/matrices/read_matrix.h"

namespace spotweld {

CooMatrix read_matrix(const std::filesystem::path& path, const Context& context) {
  return io::open_matrix(path).finish(detail::tasks_of(context));
}

struct MatrixReader::State {
  io::OpenMatrix matrix;
  Context context;
  ScalarKind kind = matrix.start.values.kind;
  bool is_done = false;
  std::exception_ptr failure;

  CooMatrix read_batch() {
    CooMatrix& start = matrix.start;
    if (matrix.rest != nullptr) return matrix.rest->read_batch(detail::tasks_of(context));
    return {.rows = std::move(start.rows),
            .columns = std::move(start.columns),
            .values = std::move(start.values)};
  }
};

MatrixReader::MatrixReader(const std::filesystem::path& path, const Context& context)
    : state_(std::make_unique<State>(State{io::open_matrix(path), context})) {}

MatrixReader::MatrixReader(MatrixReader&& other) noexcept = default;
MatrixReader& MatrixReader::operator=(MatrixReader&& other) noexcept = default;
MatrixReader::~MatrixReader() = default;

Shape MatrixReader::shape() const {
  return {state_->matrix.start.row_count, state_->matrix.start.column_count};
}
ScalarKind MatrixReader::value_kind() const { return state_->kind; }
const std::vector<std::string>& MatrixReader::row_ids() const { return state_->matrix.start.row_ids; }
const std::vector<std::string>& MatrixReader::column_ids() const { return state_->matrix.start.column_ids; }

std::optional<AnyLazy> MatrixReader::next() {
  if (state_->failure) std::rethrow_exception(state_->failure);
  if (state_->is_done) return std::nullopt;
  try {
    const CooMatrix batch = state_->read_batch();
    state_->is_done = state_->matrix.rest == nullptr || state_->matrix.rest->is_done();
    return zip(share(batch.rows), share(batch.columns), share(batch.values));
  } catch (...) {
    state_->failure = std::current_exception();
    throw;
  }
}

}  // namespace spotweld

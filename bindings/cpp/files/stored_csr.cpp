#include <utility>

#include <spotweld/anndata.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/zarr_access.h"
#include "runtime/jobs/anndata/opening.h"
#include "runtime/jobs/csr_writer.h"

namespace spotweld {
namespace {

jobs::CsrStorage storage_of(const CsrWriterOptions& options) {
  return {detail::chunk_encoding(options.format, options.compressor, options.level), options.chunk_length,
          options.overwrite};
}

}  // namespace

AnyLazy open_csr(const ZarrGroup& group) { return detail::wrap(jobs::anndata::open_csr(group.path())); }

Array<std::string> obs_names(const ZarrGroup& store) {
  return Array<std::string>(detail::wrap(jobs::anndata::frame_names(store.path(), "obs")));
}

Array<std::string> var_names(const ZarrGroup& store) {
  return Array<std::string>(detail::wrap(jobs::anndata::frame_names(store.path(), "var")));
}

struct [[gnu::visibility("hidden")]] CsrWriter::State {
  State(const std::filesystem::path& path, std::int64_t columns, ScalarKind kind,
        const CsrWriterOptions& options, Context evaluator)
      : context(std::move(evaluator)),
        writer(path, columns, kind, storage_of(options), detail::Access::engine(context)) {}

  Context context;
  jobs::CsrWriter writer;
};

CsrWriter::CsrWriter(const std::filesystem::path& path, std::int64_t columns, ScalarKind kind,
                     const CsrWriterOptions& options, Context context)
    : state_(std::make_unique<State>(path, columns, kind, options, std::move(context))) {}
CsrWriter::CsrWriter(CsrWriter&& other) noexcept = default;
CsrWriter& CsrWriter::operator=(CsrWriter&& other) noexcept = default;
CsrWriter::~CsrWriter() = default;

void CsrWriter::append(const AnyLazy& matrix) {
  if (state_ == nullptr) jobs::CsrWriter::refuse_closed();
  state_->writer.append(detail::unwrap(matrix));
}

void CsrWriter::commit() {
  if (state_ == nullptr) jobs::CsrWriter::refuse_closed();
  state_->writer.commit();
}

void write_csr(const std::filesystem::path& path, const AnyLazy& matrix, const CsrWriterOptions& options,
               const Context& context) {
  jobs::write_csr(path, detail::unwrap(matrix), storage_of(options), detail::Access::engine(context));
}

}  // namespace spotweld

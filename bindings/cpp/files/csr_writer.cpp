#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <sys/stat.h>

#include <spotweld/anndata.h>
#include <spotweld/arithmetic.h>
#include <spotweld/inputs.h>
#include <spotweld/parts.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/zarr_access.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/writing/new_folder.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
namespace zarr = io::zarr;

ZarrOptions array_options(ScalarKind kind, const CsrWriterOptions& options) {
  return {.shape = {0},
          .chunks = {options.chunk_length},
          .kind = kind,
          .format = options.format,
          .compressor = options.compressor,
          .level = options.level};
}

// SciPy needs indptr and indices to have one type.
ScalarKind index_kind(std::int64_t rows, std::int64_t columns, std::int64_t entries) {
  return std::in_range<std::int32_t>(std::max({rows, columns, entries})) ? ScalarKind::i32 : ScalarKind::i64;
}

}  // namespace

// An array of one axis, in a `NewFolder`, that only grows. It gathers small additions, since each append
// rewrites a chunk.
class GrowingArray {
 public:
  GrowingArray(const fs::path& path, ScalarKind kind, const CsrWriterOptions& options, Context context)
      : folder_(std::make_shared<const zarr::FolderStore>(path, zarr::Syncing::deferred)),
        kind_(kind),
        options_(options),
        context_(std::move(context)),
        enough_(options.chunk_length * 4 * detail::workers_of(context_).count) {
    create();
  }

  [[nodiscard]] std::int64_t length() const { return stored_ + std::ssize(gathered_) / size_of(kind_); }

  /// Takes numbers of any kind that fit its own.
  void add(const AnyLazy& numbers) {
    const AnyLazy fitted = numbers.type().element() == kind_ ? numbers : cast(kind_, numbers);
    const std::optional<Value> held = detail::held_data(fitted);
    const Value values = detail::packed(held ? *held : context_.evaluate(fitted), context_);
    const zarr::Bytes bytes = detail::bytes_in(values);
    if (values.size() >= enough_) {
      flush();
      return store(bytes);
    }
    gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
    if (length() - stored_ >= enough_) flush();
  }

  void flush() {
    if (!gathered_.empty()) store(gathered_);
    gathered_.clear();
  }

  void truncate(std::int64_t length) {
    if (length < stored_) {
      zarr::resize(folder_, {length}, detail::workers_of(context_));
      stored_ = length;
    }
    gathered_.resize((length - stored_) * size_of(kind_));
  }

  /// Stores all its numbers, as `kind`, which they must fit. It must be the last call.
  void finish_as(ScalarKind kind) {
    flush();
    if (kind == kind_) return;
    const fs::path old = folder_->name("") + ".old";
    std::error_code error;
    fs::rename(folder_->name(""), old, error);
    if (error) io::fail(old, "cannot create: " + error.message(), ErrorCode::io);
    kind_ = kind;
    create();
    zarr::append(folder_, 0, detail::feed_of(folder_->name(""), cast(kind, open_zarr(old).read()), context_),
                 detail::workers_of(context_));
    fs::remove_all(old, error);
    if (error) io::fail(old, "cannot remove: " + error.message(), ErrorCode::io);
  }

 private:
  void create() const {
    const std::string path = folder_->name("");
    if (::mkdir(path.c_str(), 0777) != 0) io::fail_from_errno(path, "create");
    zarr::create_node(*folder_, path, detail::new_array(path, array_options(kind_, options_)), "{}");
    zarr::start_log(*folder_, 1);
  }

  void store(zarr::Bytes bytes) {
    const zarr::Feed feed = zarr::Feed::of(kind_, bytes);
    stored_ = zarr::append(folder_, 0, feed, detail::workers_of(context_)) + feed.length;
  }

  std::shared_ptr<const zarr::FolderStore> folder_;
  ScalarKind kind_;
  CsrWriterOptions options_;
  Context context_;
  std::int64_t enough_;
  std::int64_t stored_ = 0;
  std::vector<std::byte> gathered_;
};

namespace {

// A matrix whose columns can be counted, and its rows read afterwards.
AnyLazy checked_matrix(std::string_view operation, const AnyLazy& matrix, const Context& context) {
  ir::ops::rows_of(operation, detail::unwrap(matrix));
  return detail::repeatable(matrix, context);
}

// The rows' lengths are not known beforehand, but a narrow matrix may be dense, and a wide one seldom is.
std::int64_t rows_at_once(std::int64_t columns) {
  constexpr std::int64_t kCellsAtOnce = 1 << 19;
  return std::clamp<std::int64_t>(kCellsAtOnce / std::max<std::int64_t>(columns, 1), 256, 4096);
}

std::int64_t column_count(const AnyLazy& matrix, const Context& context) {
  return context.evaluate(Lazy<std::int64_t>(matrix.field(ir::ops::kColumnCount)));
}

zarr::Element matrix_element(int format, std::optional<std::int64_t> rows, std::int64_t columns) {
  return {zarr::Element::Kind::matrix, format, {rows, columns}};
}

}  // namespace

struct CsrWriter::State {
  State(const fs::path& path, std::int64_t column_count, ScalarKind value_kind,
        const CsrWriterOptions& options, Context evaluator)
      : context(std::move(evaluator)),
        group(zarr::new_group(path, zarr::format_for_new(path, options.format))),
        columns(column_count),
        kind(value_kind),
        folder(path, matrix_element(group.format, std::nullopt, columns), options.overwrite),
        indptr(folder.path() / "indptr", ScalarKind::i64, options, context),
        indices(folder.path() / "indices", index_kind(0, columns, 0), options, context),
        data(folder.path() / "data", kind, options, context) {
    indptr.add(own(std::vector<std::int64_t>{0}));
  }

  void add_rows(const Value& part) {
    for (const ir::Chunk& rows : detail::unwrap(part).vector().chunks()) {
      const std::int64_t first = rows.offset(0);
      const Value entries = detail::wrap(
          ir::Vector(rows.children[0].slice(first, rows.offset(rows.length) - first)), part.type().element());
      const Value ends =
          detail::wrap(ir::Vector(ir::Chunk::of(rows.column, rows.length + 1).slice(1, rows.length)),
                       Type::vector(rows.column.kind));
      indptr.add(cast(ScalarKind::i64, AnyLazy(ends)) + (data.length() - first));
      indices.add(AnyLazy(entries.column(0)));
      data.add(AnyLazy(entries.column(1)));
    }
  }

  static State& of(const std::unique_ptr<State>& state) {
    if (state) return *state;
    throw Error(ErrorCode::invalid_program, "CsrWriter",
                "it has been committed or moved, or has lost its files");
  }

  Context context;
  zarr::Node group;
  std::int64_t columns;
  ScalarKind kind;
  zarr::NewFolder folder;
  GrowingArray indptr;
  GrowingArray indices;
  GrowingArray data;
  zarr::Reads reads;  ///< Of the matrix that is to be replaced.
};

CsrWriter::CsrWriter(const fs::path& path, std::int64_t columns, ScalarKind kind,
                     const CsrWriterOptions& options, Context context) {
  if (columns < 0) io::fail(path, fmt::format("the number of columns is {}, below 0", columns));
  if (options.chunk_length < 1)
    io::fail(path, fmt::format("chunk_length is {}, below 1", options.chunk_length));
  // The arrays are made in a hidden folder, which is in no group, and which an error should not name.
  CsrWriterOptions settled = options;
  settled.format = detail::new_array(path, array_options(ScalarKind::i64, options)).format;
  state_ = std::make_unique<State>(path, columns, kind, settled, std::move(context));
}

CsrWriter::CsrWriter(CsrWriter&& other) noexcept = default;
CsrWriter& CsrWriter::operator=(CsrWriter&& other) noexcept = default;
CsrWriter::~CsrWriter() = default;

void CsrWriter::append(const AnyLazy& matrix) {
  State& state = State::of(state_);
  const AnyLazy block = checked_matrix("CsrWriter", matrix, state.context);
  if (const Type& values = ir::ops::value_type(matrix.type()); values != state.kind) {
    io::fail(
        state.folder.target(),
        fmt::format("these values are {}, but the matrix holds {}", values.to_string(), name_of(state.kind)),
        ErrorCode::type_mismatch);
  }
  if (const std::int64_t columns = column_count(block, state.context); columns != state.columns) {
    io::fail(state.folder.target(),
             fmt::format("these rows have {} columns, but the matrix has {}", columns, state.columns));
  }
  const std::int64_t offset_count = state.indptr.length();
  const std::int64_t entry_count = state.data.length();
  try {
    detail::for_each_part(
        block.field(ir::ops::kRows), rows_at_once(state.columns),
        [&](const Value& part) { state.add_rows(part); }, state.context);
  } catch (...) {
    // If this fails too, the writer is left with no state.
    std::unique_ptr<State> mending = std::move(state_);
    state.indptr.truncate(offset_count);
    state.indices.truncate(entry_count);
    state.data.truncate(entry_count);
    state_ = std::move(mending);
    throw;
  }
  for (const zarr::Read& read : detail::reads_in(matrix)) {
    if (read.snapshot->was_within(state.folder.target())) state.reads.push_back(read);
  }
}

void CsrWriter::commit() {
  State& state = State::of(state_);
  const std::unique_ptr<State> ending = std::move(state_);
  const std::int64_t rows = state.indptr.length() - 1;
  const ScalarKind positions = index_kind(rows, state.columns, state.data.length());
  state.indptr.finish_as(positions);
  state.indices.finish_as(positions);
  state.data.finish_as(state.kind);
  zarr::create_node(zarr::FolderStore(state.folder.path(), zarr::Syncing::deferred), state.folder.target(),
                    state.group, zarr::csr_attributes(rows, state.columns));
  state.folder.commit(matrix_element(state.group.format, rows, state.columns), state.reads);
}

void write_csr(const fs::path& path, const AnyLazy& matrix, const CsrWriterOptions& options,
               const Context& context) {
  const AnyLazy whole = checked_matrix("write_csr", matrix, context);
  const Type& values = ir::ops::value_type(matrix.type());
  if (!values.is_scalar()) {
    io::fail(path,
             fmt::format("a stored matrix cannot hold {}\n  hint: cast its values to integers or floats",
                         values.to_string()),
             ErrorCode::type_mismatch);
  }
  CsrWriter writer(path, column_count(whole, context), values.scalar(), options, context);
  writer.append(whole);
  writer.commit();
}

}  // namespace spotweld

#include "runtime/jobs/csr_writer.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "ir/data/leaves.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/writing/new_folder.h"
#include "runtime/jobs/growing_array.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fs = std::filesystem;

NewArray empty_array(ScalarKind kind, const CsrStorage& storage) {
  return {.shape = {0}, .chunks = {storage.chunk_length}, .element = kind, .encoding = storage.encoding};
}

ir::Expr scalars_input(const ir::Chunk& scalars) {
  return ir::input(ir::Vector(scalars), Type::vector(scalars.column.kind));
}

// A matrix whose columns can be counted, and its rows read afterwards.
ir::Expr checked_matrix(std::string_view operation, const ir::Expr& matrix, runtime::Engine& engine) {
  ir::ops::rows_of(operation, matrix);
  return repeatable(matrix, engine);
}

// The rows' lengths are not known beforehand, but a narrow matrix may be dense, and a wide one seldom is.
std::int64_t rows_at_once(std::int64_t columns) {
  constexpr std::int64_t kCellsAtOnce = 1 << 19;
  return std::clamp<std::int64_t>(kCellsAtOnce / std::max<std::int64_t>(columns, 1), 256, 4096);
}

std::int64_t column_count(const ir::Expr& matrix, runtime::Engine& engine) {
  return engine.evaluate(ir::field(matrix, ir::ops::kColumnCount)).integer();
}

zarr::Element matrix_element(int format, std::optional<std::int64_t> rows, std::int64_t columns) {
  return {zarr::Element::Kind::matrix, format, {rows, columns}};
}

}  // namespace

struct CsrWriter::Files {
  Files(const fs::path& path, std::int64_t column_count, ScalarKind value_kind, const CsrStorage& storage,
        runtime::Engine& evaluator)
      : engine(evaluator),
        group(zarr::new_group(path, zarr::format_for_new(path, storage.encoding.format))),
        columns(column_count),
        kind(value_kind),
        folder(path, matrix_element(group.format, std::nullopt, columns), storage.overwrites),
        indptr(folder.path() / "indptr", empty_array(ScalarKind::i64, storage), engine),
        indices(folder.path() / "indices", empty_array(ir::ops::index_kind_for(columns), storage), engine),
        data(folder.path() / "data", empty_array(kind, storage), engine) {
    indptr.add(scalars_input(ir::Chunk::of(ir::Column::empty(ScalarKind::i64), 1)));
  }

  void add_rows(const ir::Vector& part) {
    for (const ir::Chunk& rows : part.chunks()) {
      const std::int64_t first = rows.offset(0);
      const ir::Chunk entries = rows.children[0].slice(first, rows.offset(rows.length) - first);
      const ir::Expr ends = scalars_input(ir::Chunk::of(rows.column, rows.length + 1).slice(1, rows.length));
      const ir::Expr shift = ir::ops::number_input(data.length() - first);
      indptr.add(
          ir::ops::map(ends, [&](const ir::Expr& end) { return ir::cast(ScalarKind::i64, end) + shift; }));
      indices.add(scalars_input(entries.children[0]));
      data.add(scalars_input(entries.children[1]));
    }
  }

  runtime::Engine& engine;
  zarr::Node group;
  std::int64_t columns;
  ScalarKind kind;
  zarr::NewFolder folder;
  GrowingArray indptr;
  GrowingArray indices;
  GrowingArray data;
  zarr::Reads reads;  ///< Of the matrix that is to be replaced.
};

CsrWriter::CsrWriter(const fs::path& path, std::int64_t columns, ScalarKind kind, CsrStorage storage,
                     runtime::Engine& engine) {
  if (columns < 0) io::fail(path, fmt::format("the number of columns is {}, below 0", columns));
  if (storage.chunk_length < 1)
    io::fail(path, fmt::format("chunk_length is {}, below 1", storage.chunk_length));
  // The arrays are made in a hidden folder, which is in no group, and which an error should not name.
  storage.encoding.format = node_for(path, empty_array(ScalarKind::i64, storage)).format;
  files_ = std::make_unique<Files>(path, columns, kind, storage, engine);
}

CsrWriter::~CsrWriter() = default;

void CsrWriter::refuse_closed() {
  throw Error(ErrorCode::invalid_program, "CsrWriter",
              "it has been committed or moved, or has lost its files");
}

CsrWriter::Files& CsrWriter::files() {
  if (files_ == nullptr) refuse_closed();
  return *files_;
}

void CsrWriter::append(const ir::Expr& matrix) {
  Files& open = files();
  const ir::Expr block = checked_matrix("CsrWriter", matrix, open.engine);
  if (const Type& values = ir::ops::value_type(matrix.type()); values != open.kind) {
    io::fail(
        open.folder.target(),
        fmt::format("these values are {}, but the matrix holds {}", values.to_string(), name_of(open.kind)),
        ErrorCode::type_mismatch);
  }
  if (const std::int64_t columns = column_count(block, open.engine); columns != open.columns) {
    io::fail(open.folder.target(),
             fmt::format("these rows have {} columns, but the matrix has {}", columns, open.columns));
  }
  const std::int64_t offset_count = open.indptr.length();
  const std::int64_t entry_count = open.data.length();
  try {
    open.engine.evaluate_in_parts(
        ir::field(block, ir::ops::kRows),
        {rows_at_once(open.columns), [&](const ir::Vector& part) { open.add_rows(part); }});
  } catch (...) {
    // If this fails too, the writer is left with no files.
    std::unique_ptr<Files> mending = std::move(files_);
    open.indptr.truncate(offset_count);
    open.indices.truncate(entry_count);
    open.data.truncate(entry_count);
    files_ = std::move(mending);
    throw;
  }
  for (const zarr::Read& read : reads_in(matrix)) {
    if (read.snapshot->was_within(open.folder.target())) open.reads.push_back(read);
  }
}

void CsrWriter::commit() {
  Files& open = files();
  const std::unique_ptr<Files> ending = std::move(files_);
  const std::int64_t rows = open.indptr.length() - 1;
  // SciPy needs indptr and indices to have one type.
  const ScalarKind positions = ir::ops::index_kind_for(std::max({rows, open.columns, open.data.length()}));
  open.indptr.finish_as(positions);
  open.indices.finish_as(positions);
  open.data.finish_as(open.kind);
  zarr::create_node(zarr::FolderStore(open.folder.path(), zarr::Syncing::deferred), open.folder.target(),
                    open.group, zarr::sparse_attributes(rows, open.columns));
  open.folder.commit(matrix_element(open.group.format, rows, open.columns), open.reads);
}

void write_csr(const fs::path& path, const ir::Expr& matrix, const CsrStorage& storage,
               runtime::Engine& engine) {
  const ir::Expr whole = checked_matrix("write_csr", matrix, engine);
  const Type& values = ir::ops::value_type(matrix.type());
  if (!values.is_scalar()) {
    io::fail(path,
             fmt::format("a stored matrix cannot hold {}\n  hint: cast its values to integers or floats",
                         values.to_string()),
             ErrorCode::type_mismatch);
  }
  CsrWriter writer(path, column_count(whole, engine), values.scalar(), storage, engine);
  writer.append(whole);
  writer.commit();
}

}  // namespace spotweld::jobs

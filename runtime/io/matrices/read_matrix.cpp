#include "runtime/io/matrices/read_matrix.h"

#include <memory>
#include <utility>

#include <fmt/core.h>

#include <spotweld/formats.h>

#include "runtime/io/files/text_source.h"
#include "runtime/io/matrices/coo_builder.h"
#include "runtime/io/matrices/matrix_market.h"
#include "runtime/io/matrices/scipy_sparse.h"
#include "runtime/io/matrices/tenx_folder.h"
#include "runtime/io/numpy/npy_header.h"
#include "runtime/io/numpy/npy_reader.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

CooMatrix non_zero_entries(const std::string& file, const DenseArray& dense) {
  if (dense.shape.size() != 2)
    fail(file, fmt::format("a matrix has 2 dimensions, but this has {}", dense.shape.size()));
  const std::int64_t width = dense.shape[1];
  const std::int64_t cell_count = dense.shape[0] * width;
  CooBuilder positions(dense.shape[0], width);
  ArrayBuilder values;
  dispatch(dense.kind, [&]<class T>(T zero) {
    const T* const cells = static_cast<const T*>(dense.data.get());
    for (std::int64_t cell = 0; cell < cell_count; ++cell) {
      if (cells[cell] == zero) continue;
      positions.append({cell / width, cell % width});
      values.append(cells[cell]);
    }
  });
  DenseArray finished = std::move(values).finish(dense.kind, {positions.size()});
  return std::move(positions).finish(std::move(finished));
}

// The file is opened once, because a pipe cannot be read again.
OpenMatrix open_matrix_file(const std::filesystem::path& path) {
  auto input = std::make_unique<InputFile>(path);
  if (starts_as_zip(*input)) return {read_scipy_sparse(NpzReader(*input))};
  if (input->peek(kNpyMagic.size()) == kNpyMagic) return {non_zero_entries(input->name(), parse_npy(*input))};
  // For a banner above a zero byte, the reader of text names the line.
  if (input->peek(1) == "%" || is_text(*input)) return open_matrix_market(std::move(input));
  fail(input->name(),
       "this is not text, an .npz file or an .npy file\n  hint: export it with scipy.sparse.save_npz, or as "
       "Matrix "
       "Market: plain, gzip or zstd",
       ErrorCode::unsupported);
}

}  // namespace

OpenMatrix open_matrix(const std::filesystem::path& path) {
  std::error_code ignored;
  if (path != "-" && (std::filesystem::is_directory(path, ignored) || is_10x_prefix(path)))
    return open_10x(path);
  return naming_memory_failure(path.string(), [&] { return open_matrix_file(path); });
}

}  // namespace spotweld::io

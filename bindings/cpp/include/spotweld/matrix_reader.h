#pragma once

// Reading a matrix's file on a context's threads. It fails as the readers of formats.h do.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/context.h>
#include <spotweld/formats.h>
#include <spotweld/sparse.h>

namespace spotweld {

/// Reads whichever `path` holds: a Matrix Market file, plain, gzip or zstd; a 10x Genomics folder or .h5
/// file, as features by cells; the X of an .h5ad file or an AnnData store, as cells by genes; a SciPy sparse
/// .npz file; or a two-dimensional .npy file. Matrix Market's symmetry is expanded, and its integer files
/// give i64 values, and the others f64.
SPOTWELD_API CooMatrix read_matrix(const std::filesystem::path& path,
                                   const Context& context = default_context());

/// Reads the same files in batches, as the streaming `accumulate` takes them. NumPy's formats are one
/// batch, and the others are read a batch at a time. One thread at a time may use it.
class SPOTWELD_API MatrixReader {
 public:
  /// Reads the shape and the ids.
  explicit MatrixReader(const std::filesystem::path& path, const Context& context = default_context());
  MatrixReader(MatrixReader&& other) noexcept;
  MatrixReader& operator=(MatrixReader&& other) noexcept;
  ~MatrixReader();

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] ScalarKind value_kind() const;
  /// Empty unless the input names its rows.
  [[nodiscard]] const std::vector<std::string>& row_ids() const;
  [[nodiscard]] const std::vector<std::string>& column_ids() const;

  /// The next array of (row, column, value), with positions from 0, or nothing at the end. The mirror images
  /// that a symmetry implies end each batch. Where batches end depends only on the file. After an error, it
  /// throws that error again.
  std::optional<AnyLazy> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spotweld

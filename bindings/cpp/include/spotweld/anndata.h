#pragma once

// Sparse matrices in zarr groups, as AnnData lays them out, and the names of an AnnData store's rows and
// columns.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include <spotweld/sparse.h>
#include <spotweld/zarr.h>

namespace spotweld {

/// A lazy matrix over a group's "indptr", "indices" and "data", such as an AnnData store's "X". It means the
/// matrix as it is now, as `ZarrArray::read` does. One that is stored by columns is converted when it is
/// evaluated.
SPOTWELD_API AnyLazy open_csr(const ZarrGroup& group);
template <ScalarType T>
Lazy<Csr<T>> open_csr(const ZarrGroup& group) {
  return Lazy<Csr<T>>(open_csr(group));
}

/// The names of the rows of an AnnData store's matrices, and of their columns.
SPOTWELD_API Array<std::string> obs_names(const ZarrGroup& store);
SPOTWELD_API Array<std::string> var_names(const ZarrGroup& store);

struct CsrWriterOptions {
  std::optional<int> format;  ///< As in `ZarrOptions`.
  ZarrCompressor compressor = ZarrCompressor::zstd;
  std::optional<int> level;             ///< As in `ZarrOptions`.
  std::int64_t chunk_length = 1 << 18;  ///< Of each of the three arrays.
  bool overwrite = false;               ///< As in `ZarrOptions`.
};

/// Writes a matrix, some rows at a time. The group appears whole at `commit`, or not at all. "indptr" and
/// "indices" are int32 if the shape and the number of entries fit that, and else int64. In an AnnData store,
/// the matrix must have the shape that its place calls for. One thread at a time may use it.
class SPOTWELD_API CsrWriter {
 public:
  CsrWriter(const std::filesystem::path& path, std::int64_t columns, ScalarKind kind,
            const CsrWriterOptions& options = {}, Context context = default_context());
  CsrWriter(CsrWriter&& other) noexcept;
  CsrWriter& operator=(CsrWriter&& other) noexcept;
  ~CsrWriter();

  /// Adds the rows of a matrix that has those columns and that kind of value, and evaluates them a part at a
  /// time. Rows that are refused leave the writer as it was.
  void append(const AnyLazy& matrix);
  /// It must be the last call.
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One matrix through a `CsrWriter`. It may read the group that it overwrites.
SPOTWELD_API void write_csr(const std::filesystem::path& path, const AnyLazy& matrix,
                            const CsrWriterOptions& options = {}, const Context& context = default_context());

}  // namespace spotweld

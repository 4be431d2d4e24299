#pragma once

// AnnData, the container of single-cell data, and single matrices in its layout. docs/anndata.md has the
// rules.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <spotweld/any_tensor.h>
#include <spotweld/sparse.h>
#include <spotweld/zarr.h>

namespace spotweld {
namespace detail {
struct AnnAccess;
}

/// A member of an AnnData, such as X, obs, or one of its columns. Its shape is known, and its values are
/// lazy. Immutable, and cheap to copy.
class SPOTWELD_API AnnElement {
 public:
  /// An array of records is an `array` of structs.
  enum class Kind : std::uint8_t { null, array, sparse, table, mapping };
  using Members = std::vector<std::pair<std::string, AnnElement>>;

  /// Null.
  AnnElement();
  // NOLINTBEGIN(google-explicit-constructor)
  /// A matrix, an array, a single value, or a table: an array of structs. Extents that neither the value nor
  /// `shape` tells are evaluated now. An enum is an ordered categorical.
  AnnElement(const AnyLazy& values, const Extents& shape = {}, const Context& context = default_context());
  AnnElement(const AnyTensor& values, const Context& context = default_context());
  // NOLINTEND(google-explicit-constructor)
  /// Both have one axis. A code is a position among the categories, or -1 for null.
  static AnnElement categorical(const AnnElement& codes, const AnnElement& categories,
                                bool is_ordered = false);
  static AnnElement table(const AnnElement& index, const Members& columns,
                          const std::string& index_name = {});
  /// NumPy's structured array, from a field or more.
  static AnnElement records(const Members& fields);
  static AnnElement mapping(const Members& members);

  [[nodiscard]] Kind kind() const;
  /// That of a table is its number of rows.
  [[nodiscard]] Extents shape() const;

  /// A matrix, a flat array in C order, a single value, or an array of structs. A categorical gives what its
  /// codes stand for, or if it is ordered an enum, whose categories are read now.
  [[nodiscard]] AnyLazy values(const Context& context = default_context()) const;
  /// The same with its axes, unless it is sparse.
  [[nodiscard]] AnyTensor tensor(const Context& context = default_context()) const;
  /// A sparse matrix, even of an array with two axes.
  [[nodiscard]] AnyLazy matrix() const;

  /// Of a table's columns, or a mapping's members.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(std::string_view name) const;
  /// Throws if the member is absent, damaged or unsupported.
  [[nodiscard]] AnnElement operator[](std::string_view name) const;
  /// Of a table.
  [[nodiscard]] Array<std::string> index() const;

  [[nodiscard]] bool is_categorical() const;
  [[nodiscard]] Array<std::int32_t> codes() const;
  [[nodiscard]] AnnElement categories() const;

 private:
  friend struct detail::AnnAccess;
  explicit AnnElement(std::shared_ptr<const void> element) : element_(std::move(element)) {}

  std::shared_ptr<const void> element_;
};

/// Which cells or genes: a slice, or a lazy mask, positions or names. Negative positions count from the end.
using AnnKey = std::variant<Slice, AnyLazy>;

/// A matrix of cells by genes, and what is known of each. Immutable, and cheap to copy.
class SPOTWELD_API AnnData {
 public:
  /// With nothing in it but the names "0", "1" and so on.
  explicit AnnData(Shape shape);

  [[nodiscard]] Shape shape() const;
  /// Null if there is none.
  [[nodiscard]] AnnElement X() const { return part("X"); }  // NOLINT(readability-identifier-naming)
  [[nodiscard]] AnnElement layers() const { return part("layers"); }
  [[nodiscard]] AnnElement obs() const { return part("obs"); }
  [[nodiscard]] AnnElement var() const { return part("var"); }
  [[nodiscard]] AnnElement obsm() const { return part("obsm"); }
  [[nodiscard]] AnnElement varm() const { return part("varm"); }
  [[nodiscard]] AnnElement obsp() const { return part("obsp"); }
  [[nodiscard]] AnnElement varp() const { return part("varp"); }
  [[nodiscard]] AnnElement uns() const { return part("uns"); }
  /// Any of those, by its name.
  [[nodiscard]] AnnElement part(std::string_view name) const;
  [[nodiscard]] std::optional<AnnData> raw() const;
  [[nodiscard]] Array<std::string> obs_names() const { return obs().index(); }
  [[nodiscard]] Array<std::string> var_names() const { return var().index(); }
  /// All its parts, as a mapping. That is what "raw" is replaced with.
  [[nodiscard]] const AnnElement& parts() const { return root_; }

  /// Those cells and genes of every part. It evaluates the keys, and nothing else. A name that is absent or
  /// ambiguous is an error.
  [[nodiscard]] AnnData select(const AnnKey& cells, const AnnKey& genes = {},
                               const Context& context = default_context()) const;

  /// With another of those parts, or another "raw", "obs_names" or "var_names". Null removes. A new obs or
  /// var gives only its columns, and a table for the names only its index.
  [[nodiscard]] AnnData replace(const std::string& part, const AnnElement& element) const;
  /// With one member of a part added, replaced or removed, such as ("obs", "n_counts").
  [[nodiscard]] AnnData replace(const std::string& part, const std::string& name,
                                const AnnElement& element) const;

 private:
  friend struct detail::AnnAccess;
  explicit AnnData(AnnElement root) : root_(std::move(root)) {}

  AnnElement root_;
};

struct OpenAnnDataOptions {
  /// Of a 10x folder with several, what one's files' names start with. Of an old 10x .h5 file, the genome.
  std::optional<std::string> sample;
};

/// Opens an .h5ad file, a zarr store (a folder, a zip file or a URL), a 10x .h5 file or a 10x folder. It
/// means the data as they are now: if another process changes them, evaluating throws.
SPOTWELD_API AnnData open_anndata(const std::filesystem::path& path, const OpenAnnDataOptions& options = {},
                                  const Context& context = default_context());

struct WriteAnnDataOptions {
  /// As in anndata, by default none for .h5ad, which takes only gzip, and Blosc for zarr.
  std::optional<ZarrCompressor> compressor;
  std::optional<int> level;
  std::optional<int> format;  ///< zarr's, which by default is 2.
  bool overwrite = false;
};

/// Writes every part to a path that ends in .h5ad or .zarr, whole or not at all. Matrices are evaluated some
/// rows at a time. It may read what it overwrites.
SPOTWELD_API void write_anndata(const std::filesystem::path& path, const AnnData& cells,
                                const WriteAnnDataOptions& options = {},
                                const Context& context = default_context());

/// The genes that all datasets have, or that any has.
enum class AnnJoin : std::uint8_t { inner, outer };

struct ConcatAnnDataOptions {
  AnnJoin join = AnnJoin::inner;
  std::optional<std::string> label;  ///< The name of a new column of obs, which has each cell's key.
  std::vector<std::string> keys;     ///< One for each dataset. By default they count from "0".
  /// With this, each cell's name goes on with it and then the key.
  std::optional<std::string> index_unique;
};

/// The cells of all, end to end, with genes matched by name. It evaluates the genes' names, the categories,
/// and what it must compare: var, varm, varp and uns.
SPOTWELD_API AnnData concat_anndata(const std::vector<AnnData>& datasets,
                                    const ConcatAnnDataOptions& options = {},
                                    const Context& context = default_context());

namespace detail {

/// A struct of all the arrays that it reads, for `store_versions`.
SPOTWELD_API AnyLazy inputs_of(const AnnData& cells);

}  // namespace detail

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

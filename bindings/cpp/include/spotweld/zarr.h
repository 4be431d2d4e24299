#pragma once

// Chunked arrays in zarr's stores, versions 2 and 3. anndata.h has sparse matrices in them. For reading, a
// path may also lead through a zip file, as "cells.zarr.zip/X" does, or be a URL, for which remote.h has
// options.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <spotweld/context.h>
#include <spotweld/remote.h>
#include <spotweld/slice.h>

namespace spotweld {

/// An index or a slice for each of the first axes. The others are taken whole. A step must be positive.
using Selection = std::vector<std::variant<std::int64_t, Slice>>;

enum class ZarrMode : std::uint8_t { read, read_write };

/// `zlib` needs format 2. `blosc` is LZ4 over shuffled bytes.
enum class ZarrCompressor : std::uint8_t { none, zstd, gzip, zlib, blosc };

/// Within a chunk, the last axis varies fastest, or the first.
enum class ZarrOrder : std::uint8_t { c, fortran };

struct ZarrOptions {
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> chunks;
  /// A scalar, `f16`, a duration, or a timestamp with no zone. A date gives `timestamp[D]`.
  Type kind = ScalarKind::f64;
  /// A value that `kind` holds, which is what unwritten elements read as. Zero by default, or for times,
  /// null.
  std::optional<Value> fill_value;
  /// 2 or 3. By default it is 3, or in a group, the group's.
  std::optional<int> format;
  ZarrCompressor compressor = ZarrCompressor::zstd;
  /// By default 3 for zstd, and 5 for the others.
  std::optional<int> level;
  /// The shape that one file holds, a multiple of `chunks`. It needs format 3. By default a file is one
  /// chunk.
  std::vector<std::int64_t> shards;
  ZarrOrder order = ZarrOrder::c;
  std::string attributes = "{}";  ///< A JSON object.
  /// Replaces an array or a group at the path, and keeps its permissions and any other files in its folder.
  /// Anything else but an empty folder is always an error.
  bool overwrite = false;
};

struct ZarrGroupOptions {
  std::optional<int> format;      ///< As in `ZarrOptions`.
  std::string attributes = "{}";  ///< As in `ZarrOptions`.
  bool overwrite = false;         ///< As in `ZarrOptions`.
};

/// An array in a store. It remembers nothing of what a folder holds, so each call sees what other writers
/// have done. Cheap to copy, and any threads and processes may write to one array at once.
class SPOTWELD_API ZarrArray {
 public:
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int format() const;
  /// The shape of a selection, which lacks the axes that have an index, or else of the array.
  [[nodiscard]] std::vector<std::int64_t> shape(const Selection& selection = {}) const;
  [[nodiscard]] std::vector<std::int64_t> chunks() const;
  /// Empty if it has none.
  [[nodiscard]] std::vector<std::int64_t> shards() const;
  /// That of an element: a scalar, an f16, a nullable timestamp or duration, a string, or a struct of those
  /// with names. NaT is null.
  [[nodiscard]] Type type() const;
  /// A JSON object, as it is stored. Python may have put a bare NaN or Infinity in it.
  [[nodiscard]] std::string attributes() const;

  /// One field of an array of a structured type, which is read a field at a time.
  [[nodiscard]] ZarrArray field(const std::string& name) const;

  /// The selected elements in C order, as a flat array. It means the elements as they are now, whatever this
  /// process writes later. If another process changes them, evaluating it throws.
  [[nodiscard]] AnyLazy read(const Selection& selection = {}) const;
  template <class T>
  [[nodiscard]] Array<T> read(const Selection& selection = {}) const {
    return Array<T>(read(selection));
  }

  /// Stores a flat array in C order, which must have the selection's length, or one value everywhere in the
  /// selection. Scalars and f16s must have the array's type. Times, decimals and categories are converted by
  /// value, and one that has no equal there throws. It evaluates the values a few slabs of chunks at a time,
  /// and if that fails, the array is as it was. So it is if the values read this array, and another thread or
  /// process has since changed what they read, which throws.
  void write(const Selection& selection, const AnyLazy& values,
             const Context& context = default_context()) const;
  /// Stores a number, which an array of integers or bools must hold exactly.
  template <ScalarType T>
  void write(const Selection& selection, T value, const Context& context = default_context()) const {
    write_number(selection, Value(value), context);
  }

  /// Grows `axis` by a block of values in C order, whose other extents are the array's. Gives the index at
  /// which they start. If it fails, the array is as it was.
  std::int64_t append(const AnyLazy& values, std::int64_t axis = 0,
                      const Context& context = default_context()) const;
  /// The same for values whose `shape` is checked against the array's. One extent may be -1, which stands for
  /// what their number makes it.
  std::int64_t append_block(const AnyLazy& values, const std::vector<std::int64_t>& shape,
                            std::int64_t axis = 0, const Context& context = default_context()) const;
  /// Elements keep their indices. New ones have the fill value, even where the array once had others.
  void resize(const std::vector<std::int64_t>& shape, const Context& context = default_context()) const;

 private:
  friend SPOTWELD_API ZarrArray open_zarr(const std::filesystem::path& path, ZarrMode mode);
  ZarrArray(std::filesystem::path path, ZarrMode mode);
  void write_number(const Selection& selection, const Value& number, const Context& context) const;

  std::filesystem::path path_;
  ZarrMode mode_;
  std::optional<std::string> field_;
};

/// Reads and checks the metadata, and no chunk.
SPOTWELD_API ZarrArray open_zarr(const std::filesystem::path& path, ZarrMode mode = ZarrMode::read);
/// Creates an array, whole or not at all, and any folders on the way to it. Inside a group, those are
/// groups too.
SPOTWELD_API ZarrArray create_zarr(const std::filesystem::path& path, const ZarrOptions& options);

/// A folder of arrays and groups. A member's name may be a path, such as "layers/counts". Members open in the
/// group's mode.
class SPOTWELD_API ZarrGroup {
 public:
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int format() const;
  /// As `ZarrArray::attributes`.
  [[nodiscard]] std::string attributes() const;

  /// The names of the arrays and groups that are directly in it, sorted. A web server must have
  /// consolidated metadata.
  [[nodiscard]] std::vector<std::string> members() const;
  [[nodiscard]] bool has_array(const std::string& name) const;
  [[nodiscard]] bool has_group(const std::string& name) const;
  [[nodiscard]] ZarrArray array(const std::string& name) const;
  [[nodiscard]] ZarrGroup group(const std::string& name) const;

  // The group that is to hold the new member must exist, and have the same format.
  ZarrArray create_array(const std::string& name, ZarrOptions options) const;
  ZarrGroup create_group(const std::string& name, ZarrGroupOptions options = {}) const;

 private:
  friend SPOTWELD_API ZarrGroup open_zarr_group(const std::filesystem::path& path, ZarrMode mode);
  ZarrGroup(std::filesystem::path path, ZarrMode mode);

  std::filesystem::path path_;
  ZarrMode mode_;
};

SPOTWELD_API ZarrGroup open_zarr_group(const std::filesystem::path& path, ZarrMode mode = ZarrMode::read);
/// Creates a group, as `create_zarr` does an array.
SPOTWELD_API ZarrGroup create_zarr_group(const std::filesystem::path& path,
                                         const ZarrGroupOptions& options = {});

namespace detail {

SPOTWELD_API bool is_url(const std::filesystem::path& path);

/// One for each lazy read of an array in a value. With them, a binding sends a read to another process as a
/// path and a selection.
using StoreVersions = std::vector<std::array<std::uint64_t, 3>>;

/// Nothing if a store no longer holds what the value read from it.
SPOTWELD_API std::optional<StoreVersions> store_versions(const AnyLazy& lazy);
/// Takes a value that has just been built as the one that gave `versions` was. Evaluating it will throw
/// unless it means the same data.
SPOTWELD_API void require_store_versions(const AnyLazy& lazy, const StoreVersions& versions);

}  // namespace detail
}  // namespace spotweld

#pragma once

// Readers and writers of files. A path "-" is standard input for every reader but `read_npz`. A failure is
// an `Error` that names the file and, in text, the line. A writer leaves the old file or the whole new one.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <spotweld/export.h>
#include <spotweld/scalar_kind.h>

namespace spotweld {

/// A dense array in C order and in this machine's byte order. Copies share the elements.
struct DenseArray {
  ScalarKind kind = ScalarKind::f64;
  std::vector<std::int64_t> shape;  ///< Empty for a single value.
  std::shared_ptr<const void> data;
};

/// A sparse matrix as entries in the file's order, with 0-based positions. A position may repeat.
struct CooMatrix {
  std::int64_t row_count = 0;
  std::int64_t column_count = 0;
  DenseArray rows;  ///< i32 if both dimensions fit, else i64, as is `columns`.
  DenseArray columns;
  DenseArray values;
  std::vector<std::string> row_ids;  ///< Empty unless the input names its rows.
  std::vector<std::string> column_ids;
};

/// A member of an .npz file: numbers, a list of strings, or one string of bytes.
using NpzMember = std::variant<DenseArray, std::vector<std::string>, std::string>;

/// An id, and the 1-based line of the file on which it stands.
struct ListedId {
  std::string id;
  std::int64_t line = 0;
};

/// Reads the first column of a text file with one id a line.
SPOTWELD_API std::vector<ListedId> read_ids(const std::filesystem::path& path);

/// Reads a whole text file, plain, gzip or zstd, as UTF-8 without a byte-order mark.
SPOTWELD_API std::string read_text(const std::filesystem::path& path);

SPOTWELD_API DenseArray read_npy(const std::filesystem::path& path);
/// The same, but maps the file, which must not change while the array lives. What cannot be used in place is
/// read: a pipe, gzip, bools, the other byte order, or Fortran's order.
SPOTWELD_API DenseArray map_npy(const std::filesystem::path& path);
SPOTWELD_API void write_npy(const std::filesystem::path& path, const DenseArray& array);

/// Members go by their names without ".npy".
SPOTWELD_API std::map<std::string, NpzMember> read_npz(const std::filesystem::path& path);
SPOTWELD_API void write_npz(const std::filesystem::path& path,
                            const std::map<std::string, NpzMember>& members);

}  // namespace spotweld

#pragma once

// Groups and arrays of strings inside a `NewFolder`, which no reader can see yet, so nothing is locked or
// synced. Each makes its folder, unless that exists. `attributes` is a JSON object.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/io/zarr/codecs/coder.h"

namespace spotweld::io::zarr {

void write_group(const std::filesystem::path& folder, int format, const std::string& attributes);

/// Writes UTF-8 strings as `vlen-utf8` under zstd, a chunk at a time.
class StringArrayWriter {
 public:
  /// The array has one axis, or else `shape`, and then is one chunk.
  StringArrayWriter(const std::filesystem::path& folder, int format, std::string attributes,
                    std::optional<Extents> shape = std::nullopt);

  /// In C order.
  void append(std::string_view text);
  /// It must be the last call.
  void finish();

 private:
  void write_chunk(std::int64_t length);

  FolderStore store_;
  int format_;
  std::string attributes_;
  std::optional<Extents> shape_;
  Metadata metadata_;
  Coder coder_;
  std::string chunk_;
  std::int64_t count_ = 0;
  std::int64_t written_ = 0;  ///< How many of those are in files.
};

}  // namespace spotweld::io::zarr

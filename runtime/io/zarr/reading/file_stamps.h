#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/io/zarr/metadata/metadata.h"
#include "runtime/io/zarr/reading/selection.h"

namespace spotweld::io::zarr {

/// Tells whether the files of a region are still those that it had. Other libraries keep no change log, so
/// this is what notices their writes. It takes 16 bytes for each file that exists, and none for the others.
class FileStamps {
 public:
  FileStamps(const FolderStore& store, const Metadata& metadata, const Region& region);

  /// Whether the file `key` of the region, which now has `stamp`, has been made, replaced or removed since.
  [[nodiscard]] bool has_changed(std::string_view key, const Stamp& stamp) const;

 private:
  class Survey;
  /// Seconds and nanoseconds.
  using Time = std::pair<std::int64_t, std::int64_t>;

  /// The hashes of each file's key and of its stamp, sorted. The second is 0 for a file that was only listed.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> files_;
  /// By the clock that files get their times from. A file that was only listed was written before it.
  Time made_;
};

}  // namespace spotweld::io::zarr

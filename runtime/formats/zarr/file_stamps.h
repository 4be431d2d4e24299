#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <unordered_map>

#include "runtime/formats/zarr/metadata.h"
#include "runtime/formats/zarr/selection.h"

namespace spotweld::formats::zarr {

/// Tells whether the files of a region are still those that it had. Other libraries keep no change log, so
/// this is what notices their writes.
class FileStamps {
 public:
  FileStamps(const FolderStore& store, const Metadata& metadata, const Region& region);

  /// Whether the file `key`, which now has `stamp`, is known to have changed since this was made.
  [[nodiscard]] bool has_changed(const std::string& key, const Stamp& stamp) const;

 private:
  /// Of the files that exist, if the region has few enough.
  std::optional<std::unordered_map<std::string, Stamp>> stamps_;
  /// Otherwise when this was made, if files get their times from this machine's clock.
  std::optional<std::chrono::system_clock::time_point> made_;
};

}  // namespace spotweld::formats::zarr

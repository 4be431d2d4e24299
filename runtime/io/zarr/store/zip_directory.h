#pragma once

// libzip does not say where an entry lies, and lets one thread at a time read an archive. With the directory,
// any threads read entries, and parts of them, from a file or from a server.

#include <cstdint>
#include <map>
#include <string>

#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

struct ZipEntry {
  std::int64_t header = 0;  ///< Where its local header starts.
  std::int64_t stored_size = 0;
  std::int64_t size = 0;
  std::uint32_t checksum = 0;
  std::uint64_t name_hash = 0;
  std::int64_t name_size = 0;
  int method = 0;
  bool is_encrypted = false;
};

/// By name. zarr-python replaces a file by adding it again, so the last of a name counts.
using ZipDirectory = std::multimap<std::string, ZipEntry, std::less<>>;

/// The directory's place is written within so many bytes of the archive's end.
inline constexpr std::int64_t kZipTailSize = 66 << 10;
inline constexpr std::int64_t kZipHeaderSize = 30;

// Failures are `Fault`s.
ZipDirectory read_zip_directory(const StoredFile& archive);
/// Where an entry's bytes start, given its local header with its name. They lie within the archive.
std::int64_t zip_data_start(const StoredFile& archive, const ZipEntry& entry, std::string_view header);

/// The directory has no checksum, so an entry whose name is damaged would pass for an absent one. This
/// compares each name with that in the entry's local header, with so many `requests` at once if it is on a
/// server.
void check_zip_names(const StoredFile& archive, const ZipDirectory& directory, int requests);

}  // namespace spotweld::io::zarr

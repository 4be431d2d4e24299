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
  int method = 0;
  bool is_encrypted = false;
};

/// By name. zarr-python replaces a file by adding it again, so the last of a name wins.
using ZipDirectory = std::map<std::string, ZipEntry, std::less<>>;

/// The directory's place is written within so many bytes of the archive's end.
inline constexpr std::int64_t kZipTailSize = 66 << 10;
inline constexpr std::int64_t kZipHeaderSize = 30;

// Failures are `Fault`s.
ZipDirectory read_zip_directory(const StoredFile& archive);
/// Where an entry's bytes start, given its local header. They lie within the archive.
std::int64_t zip_data_start(const StoredFile& archive, const ZipEntry& entry, std::string_view header);

}  // namespace spotweld::io::zarr

#pragma once

// The regions of an array that its latest writes changed, for other processes to see. A writer records a
// region before it replaces any file, so a reader that opens a file and then finds no record has the old
// file. The log is a ring in the array's lock file. It is not synced, since no lazy read outlasts a power
// cut.

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/io/zarr/reading/selection.h"
#include "runtime/io/zarr/store/folder_store.h"

namespace spotweld::io::zarr {

/// A writer holds this lock alone while it records its change and renames its files.
inline constexpr std::string_view kCommitLock = "commit";
/// How many records the log keeps.
inline constexpr std::uint64_t kLogCapacity = 1 << 16;

/// The state of a log. An array that has no log yet has zeros.
struct LogPosition {
  std::uint64_t epoch = 0;  ///< Chosen at random when the log is started.
  std::uint64_t count = 0;  ///< Of all the records so far.

  bool operator==(const LogPosition&) const = default;
};

struct Change {
  std::uint64_t commit;  ///< Chosen at random by the commit that made it.
  Region region;
};

struct LogTail {
  LogPosition end;
  /// Nothing if the log no longer reaches back so far, or is another array's.
  std::optional<std::vector<Change>> changes;
};

LogPosition log_position(const FolderStore& store);
/// What has been recorded since `position`, for an array of `rank` axes.
LogTail read_log(const FolderStore& store, std::size_t rank, LogPosition position);
/// Gives the new position. The caller holds the commit lock.
LogPosition append_to_log(const FolderStore& store, std::size_t rank, const std::vector<Change>& changes);
/// Records that all of a new array differs from whatever was at its path before.
void start_log(const FolderStore& store, std::size_t rank);

/// Never 0.
std::uint64_t random_id();

}  // namespace spotweld::io::zarr

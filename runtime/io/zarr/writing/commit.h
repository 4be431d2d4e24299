#pragma once

#include <vector>

#include "runtime/io/zarr/writing/snapshot.h"

namespace spotweld::io::zarr {

/// Holds an array's commit lock, under which a writer publishes what it has staged, and no lazy read is
/// built.
class Commit {
 public:
  /// Waits for the lock. `reads` are those that the new values came from: it throws if another writer has
  /// changed what they read from this array. The caller keeps the array's shape as `array` has it, and both
  /// arguments alive.
  Commit(const FolderStore& store, const Array& array, const Reads& reads = {});

  /// The files that `region` covers in part were staged with the rest of their old contents. This stages anew
  /// those that other writers have replaced since `began`.
  void rebase(Staging& staging, const Region& region, LogPosition began) const;
  /// Does all that can fail before `staging` is published, and tells readers that `regions` change.
  void prepare(Staging& staging, const std::vector<Region>& regions) const;

 private:
  const FolderStore& store_;
  const Array& array_;
  Lock lock_;
};

/// The position of the log at a moment when no commit is under way.
LogPosition settled_position(const FolderStore& store);

/// Throws if another writer has changed what `reads` took from the array or the group at `folder`.
void check_reads(const Reads& reads, const std::filesystem::path& folder);

}  // namespace spotweld::io::zarr

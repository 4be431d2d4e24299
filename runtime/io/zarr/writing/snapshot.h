#pragma once

// A lazy read means an array as it was when the read was built. Nothing is copied then. Instead each writer
// in this process first saves the files that live snapshots cover, and what other processes change is found
// in the change log, and is an error.

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/io/zarr/reading/file_stamps.h"
#include "runtime/io/zarr/reading/used_runs.h"
#include "runtime/io/zarr/writing/change_log.h"
#include "runtime/io/zarr/writing/staging.h"

namespace spotweld::io::zarr {

class Snapshot;

/// A lazy read that values come from.
struct Read {
  std::shared_ptr<Snapshot> snapshot;
  /// The elements that they use, numbered in C order within the snapshot's region. By default, all.
  std::optional<std::vector<Run>> used;
};
using Reads = std::vector<Read>;

/// The files that hold a region of an array, as they were at one moment. Any thread may use it.
class Snapshot final : public Store, public std::enable_shared_from_this<Snapshot> {
 public:
  /// Lets another process tell whether the same region still holds the same values.
  using Version = std::array<std::uint64_t, 3>;

  /// Waits for a writer that is renaming its files.
  static std::shared_ptr<Snapshot> take(const FolderStore& store, const std::vector<Subscript>& subscripts);

  Snapshot(const FolderStore& store, Identity identity, const std::vector<Subscript>& subscripts);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() override;

  [[nodiscard]] std::string name(std::string_view key) const override { return array_.store->name(key); }
  /// Throws rather than give a file that holds newer values of the region.
  [[nodiscard]] std::unique_ptr<StoredFile> open(std::string_view key) const override;

  /// The array as it was, whose store is this.
  [[nodiscard]] Array array() const;
  [[nodiscard]] const Region& region() const { return region_; }
  /// Whether the array was `folder`, which is a real path, or was in it.
  [[nodiscard]] bool was_within(const std::filesystem::path& folder) const;

  /// Throws if the region's old values are gone.
  void check_readable() const;
  /// Throws if anyone but the calling thread has changed the `used` part of the region. The caller keeps
  /// writers out.
  void check_no_other_writer(const std::optional<std::vector<Run>>& used) const;

  /// Nothing if the region has changed, or is empty, since the log cannot tell that an empty one is cut off.
  [[nodiscard]] std::optional<Version> version() const;
  /// Makes reading an error, unless the region is as it was at `version`.
  void require(const Version& version);

  /// Prepares the live snapshots of an array for the publishing of `staging`, which changes `regions`, and
  /// records those in the log. The caller holds the commit lock.
  static void before_commit(const FolderStore& store, const Metadata& metadata, const Staging& staging,
                            const std::vector<Region>& regions);
  /// Calls `move`, which renames the folder `from` to `to`. The live snapshots of arrays in it follow, and
  /// keep `owner` alive.
  static void follow_move(const std::filesystem::path& from, const std::filesystem::path& to,
                          const std::shared_ptr<const void>& owner, const std::function<void()>& move);

 private:
  struct SavedFile;
  using Folder = std::shared_ptr<const FolderStore>;
  /// Why the region's old values are gone.
  enum class Loss : std::uint8_t { none, changed, outdated, replaced, forgotten };

  /// Takes in what other processes have done to the array.
  void catch_up() const;
  void apply(const LogTail& tail) const;
  void note_writer();
  /// Whether the log shows that no other thread has changed `runs`.
  [[nodiscard]] bool have_others_spared(const std::vector<Run>& runs) const;
  void check_stamp(const std::string& key, Stamp stamp) const;

  std::filesystem::path path_;  ///< Real.
  Identity identity_;
  /// How far the log has been taken in. The mutex guards it.
  mutable LogPosition position_;
  LogPosition first_position_ = position_;
  Array array_;
  Region region_;
  FileStamps stamps_;

  // One mutex guards the rest, in all snapshots.
  Folder folder_;  ///< Where the array is now.
  std::vector<std::shared_ptr<const void>> owners_;
  std::unordered_map<std::string, std::shared_ptr<const SavedFile>> saved_;
  std::uint64_t own_commit_ = 0;  ///< The last for which files were saved.
  std::uint64_t writer_ = 0;      ///< The thread of this process that has changed the region, if any.
  bool has_several_writers_ = false;
  mutable Loss loss_ = Loss::none;
  /// What other processes have written in the region's files, without changing the region.
  mutable std::set<Region> beside_;
};

}  // namespace spotweld::io::zarr

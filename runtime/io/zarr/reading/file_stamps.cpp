#include "runtime/io/zarr/reading/file_stamps.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <ctime>
#include <memory>
#include <optional>
#include <string>

#include <dirent.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include "ir/interpreter/watch.h"

namespace spotweld::io::zarr {
namespace {

// Stamping a file costs about as much as listing this many.
constexpr std::int64_t kNamesPerStamp = 4;
// A region of no more files is stamped without listing any folder.
constexpr std::int64_t kFewFiles = 1024;
// The same for a part of a larger region.
constexpr std::int64_t kFewFilesInFolder = 8;
constexpr std::uint64_t kOnlyListed = 0;

// A server's clock may differ from this machine's.
bool is_local(const FolderStore& store) {
  constexpr std::uint32_t kZfsMagic = 0x2FC12FC1;
  constexpr auto kLocalTypes =
      std::to_array<std::uint32_t>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                    TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC, kZfsMagic});
  struct statfs system{};
  return ::statfs(store.root().c_str(), &system) == 0 &&
         std::ranges::count(kLocalTypes, static_cast<std::uint32_t>(system.f_type)) > 0;
}

std::pair<std::int64_t, std::int64_t> now(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return {time.tv_sec, time.tv_nsec};
}

std::uint64_t hash_of(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }
std::uint64_t hash_of(const Stamp& stamp) { return XXH3_64bits(&stamp, sizeof stamp) | 1; }

struct Entry {
  std::string name;
  bool is_plain_file;
};

// Nothing if the folder cannot be listed, or if looking up the `wanted` names one by one would be faster.
std::optional<std::vector<Entry>> entries_of(const std::string& folder, std::int64_t wanted) {
  std::vector<Entry> entries;
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> listing(::opendir(folder.c_str()), close);
  if (!listing) return errno == ENOENT || errno == ENOTDIR ? std::optional(entries) : std::nullopt;
  while (std::ssize(entries) / kNamesPerStamp <= wanted) {
    errno = 0;
    const dirent* entry = ::readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): the stream is private.
    if (entry == nullptr) return errno == 0 ? std::optional(std::move(entries)) : std::nullopt;
    if (entry->d_name[0] != '.') entries.push_back({entry->d_name, entry->d_type == DT_REG});
  }
  return std::nullopt;
}

}  // namespace

/// Finds the files of a region, in a time that grows with those that exist, and not with the array's shape.
class FileStamps::Survey {
 public:
  Survey(const FolderStore& store, const Metadata& metadata, const Region& region, FileStamps& found)
      : store_(store), metadata_(metadata), grid_(region, metadata.files), found_(found) {}

  void run() {
    const Box pieces = grid_.pieces_in(grid_.whole());
    if (pieces.volume() <= kFewFiles) return stamp_each(pieces);
    is_local_ = is_local(store_);
    if (metadata_.separator != '/') return add_files_in("", pieces);
    add_tree(metadata_.keys_have_prefix ? "c/" : "", 0, pieces);
  }

 private:
  void stamp(const std::string& key) {
    ir::poll();
    if (const Stamp stamp = store_.stamp(key); stamp != Stamp())
      found_.files_.emplace_back(hash_of(key), hash_of(stamp));
  }

  void stamp_each(const Box& pieces) {
    for (std::int64_t number = 0; number < pieces.volume(); ++number)
      stamp(metadata_.key_of(grid_.tile_of(pieces.point_at(number))));
  }

  // Times move in ticks, so they tell old files from new ones only in a folder that has been quiet for one.
  void add_files_in(const std::string& folder, const Box& pieces) {
    const std::optional<std::vector<Entry>> entries = entries_of(store_.path_of(folder), pieces.volume());
    if (!entries) return stamp_each(pieces);
    const Stamp changed = store_.stamp(folder);
    const bool do_times_tell = is_local_ && Time(changed.seconds, changed.nanoseconds) < found_.made_;
    for (const auto& [name, is_plain_file] : *entries) {
      if (do_times_tell && is_plain_file) {
        found_.files_.emplace_back(hash_of(folder + name), kOnlyListed);
      } else {
        stamp(folder + name);
      }
    }
  }

  // `folder` holds `pieces`, and its entries are named for their places along `axis`.
  void add_tree(const std::string& folder, std::size_t axis, const Box& pieces) {
    ir::poll();
    if (pieces.volume() <= kFewFilesInFolder) return stamp_each(pieces);
    if (axis + 1 == pieces.end.size()) return add_files_in(folder, pieces);
    const auto descend = [&](std::int64_t piece) {
      Box inner = pieces;
      inner.begin[axis] = piece;
      inner.end[axis] = piece + 1;
      add_tree(folder + std::to_string(grid_.tile_of(inner.begin)[axis]) + '/', axis + 1, inner);
    };
    if (const auto entries = entries_of(store_.path_of(folder), pieces.end[axis])) {
      for (const Entry& entry : *entries) {
        if (const std::optional<std::int64_t> piece = piece_named(axis, entry.name)) descend(*piece);
      }
    } else {
      for (std::int64_t piece = 0; piece < pieces.end[axis]; ++piece) descend(piece);
    }
  }

  [[nodiscard]] std::optional<std::int64_t> piece_named(std::size_t axis, const std::string& name) const {
    const Region& region = grid_.region();
    const std::int64_t tile = grid_.tile()[axis];
    std::int64_t place = -1;
    std::from_chars(name.data(), name.data() + name.size(), place);
    if (place < 0 || place > region.index(axis, region.counts[axis] - 1) / tile) return std::nullopt;
    const std::int64_t distance = std::max<std::int64_t>(place * tile - region.starts[axis], 0);
    const std::int64_t point = (distance + region.steps[axis] - 1) / region.steps[axis];
    if (region.index(axis, point) / tile != place) return std::nullopt;
    return grid_.piece_at(axis, point);
  }

  const FolderStore& store_;
  const Metadata& metadata_;
  Grid grid_;
  FileStamps& found_;
  bool is_local_ = false;
};

FileStamps::FileStamps(const FolderStore& store, const Metadata& metadata, const Region& region)
    : made_(now(CLOCK_REALTIME_COARSE)) {
  if (region.is_empty()) return;
  Survey(store, metadata, region, *this).run();
  std::ranges::sort(files_);
  files_.shrink_to_fit();
}

bool FileStamps::has_changed(std::string_view key, const Stamp& stamp) const {
  const std::uint64_t name = hash_of(key);
  const auto file = std::ranges::lower_bound(files_, std::pair(name, kOnlyListed));
  const bool existed = file != files_.end() && file->first == name;
  if (!existed || stamp == Stamp()) return existed != (stamp != Stamp());
  if (file->second != kOnlyListed) return file->second != hash_of(stamp);
  // A time in the future was copied from another machine, and tells nothing.
  const Time written(stamp.seconds, stamp.nanoseconds);
  return written >= made_ && written <= now(CLOCK_REALTIME);
}

}  // namespace spotweld::io::zarr

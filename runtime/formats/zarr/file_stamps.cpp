#include "runtime/formats/zarr/file_stamps.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include <linux/magic.h>
#include <sys/vfs.h>

namespace spotweld::formats::zarr {
namespace {

using Clock = std::chrono::system_clock;

// Building a read must not take time in step with the array.
constexpr std::int64_t kMostStamps = 1024;

// A server's clock may be ahead, which would make a file that was written just before seem new.
bool is_local(const FolderStore& store) {
  constexpr std::uint32_t kZfsMagic = 0x2FC12FC1;
  constexpr auto kLocalTypes =
      std::to_array<std::uint32_t>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                    TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC, kZfsMagic});
  struct statfs system{};
  return ::statfs(store.root().c_str(), &system) == 0 &&
         std::ranges::count(kLocalTypes, static_cast<std::uint32_t>(system.f_type)) > 0;
}

std::pair<std::int64_t, std::int64_t> seconds_and_nanoseconds(Clock::time_point time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {seconds.time_since_epoch().count(), std::chrono::nanoseconds(time - seconds).count()};
}

}  // namespace

FileStamps::FileStamps(const FolderStore& store, const Metadata& metadata, const Region& region) {
  if (region.is_empty()) return;
  const Grid grid(region, metadata.files);
  const Box pieces = grid.pieces_in(grid.whole());
  if (pieces.volume() > kMostStamps) {
    if (is_local(store)) made_ = Clock::now();
    return;
  }
  stamps_.emplace();
  for (std::int64_t number = 0; number < pieces.volume(); ++number) {
    std::string key = metadata.key_of(grid.tile_of(pieces.point_at(number)));
    if (const Stamp stamp = store.stamp(key); stamp != Stamp()) stamps_->emplace(std::move(key), stamp);
  }
}

bool FileStamps::has_changed(const std::string& key, const Stamp& stamp) const {
  if (stamps_) {
    const auto found = stamps_->find(key);
    return stamp != (found == stamps_->end() ? Stamp() : found->second);
  }
  // A time in the future was copied from another machine, and tells nothing.
  const std::pair written(stamp.seconds, stamp.nanoseconds);
  return made_ && written > seconds_and_nanoseconds(*made_) &&
         written <= seconds_and_nanoseconds(Clock::now());
}

}  // namespace spotweld::formats::zarr

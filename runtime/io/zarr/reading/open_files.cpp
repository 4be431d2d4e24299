#include "runtime/io/zarr/reading/open_files.h"

namespace spotweld::io::zarr {

std::shared_ptr<const ChunkFile> OpenFiles::at(const Extents& place) {
  constexpr std::size_t kMostShards = 16;
  constexpr std::size_t kMostMemory = std::size_t{64} << 20;
  if (!array_.metadata.sharding) return std::make_shared<const ChunkFile>(array_, place);

  // The threads that wait here mostly want the same shard.
  const std::scoped_lock lock(mutex_);
  for (const auto& [open_place, shard] : shards_) {
    if (open_place == place) return shard;
  }
  while (shards_.size() >= kMostShards || memory_ > kMostMemory) {
    memory_ -= shards_.back().second->memory();
    shards_.pop_back();
  }
  const auto& [open_place, shard] =
      shards_.emplace_front(place, std::make_shared<const ChunkFile>(array_, place));
  memory_ += shard->memory();
  return shard;
}

}  // namespace spotweld::io::zarr

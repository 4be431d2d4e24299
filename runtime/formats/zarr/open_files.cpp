#include "runtime/formats/zarr/open_files.h"

namespace spotweld::formats::zarr {
namespace {

void check_same(const Array& array) {
  if (array.store->identity() != array.identity)
    fail(array.name(), "it was overwritten or removed while it was being read", ErrorCode::io);
}

}  // namespace

// The check comes last, so that it vouches for the file, or for its absence. It also explains a bad index.
std::shared_ptr<const ChunkFile> OpenFiles::open(const Extents& place) const {
  std::shared_ptr<const ChunkFile> file;
  try {
    file = std::make_shared<const ChunkFile>(array_, place);
  } catch (const Error&) {
    check_same(array_);
    throw;
  }
  check_same(array_);
  return file;
}

std::shared_ptr<const ChunkFile> OpenFiles::at(const Extents& place) {
  constexpr std::size_t kMostShards = 16;
  constexpr std::size_t kMostMemory = std::size_t{64} << 20;
  if (!array_.metadata.sharding) return open(place);

  // The threads that wait here mostly want the same shard.
  const std::scoped_lock lock(mutex_);
  for (const auto& [open_place, shard] : shards_) {
    if (open_place == place) return shard;
  }
  while (shards_.size() >= kMostShards || memory_ > kMostMemory) {
    memory_ -= shards_.back().second->memory();
    shards_.pop_back();
  }
  const auto& [open_place, shard] = shards_.emplace_front(place, open(place));
  memory_ += shard->memory();
  return shard;
}

}  // namespace spotweld::formats::zarr

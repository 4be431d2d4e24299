#include "runtime/io/zarr/reading/open_files.h"

#include <algorithm>

namespace spotweld::io::zarr {

std::shared_ptr<const ChunkFile> OpenFiles::at(const Extents& place) {
  if (!array_.metadata.sharding) return std::make_shared<const ChunkFile>(array_, place);
  const std::shared_ptr<Shard> shard = shard_at(place);
  const std::scoped_lock lock(shard->opening);
  if (shard->failure) std::rethrow_exception(shard->failure);
  try {
    if (!shard->file) shard->file = std::make_shared<const ChunkFile>(array_, place);
  } catch (const Error& error) {
    // Or else each thread that waits here would go through a server's retries in turn.
    if (error.code() == ErrorCode::io) shard->failure = std::current_exception();
    throw;
  }
  shard->memory = shard->file->memory();
  return shard->file;
}

std::shared_ptr<OpenFiles::Shard> OpenFiles::shard_at(const Extents& place) {
  constexpr std::size_t kMostShards = 16;
  constexpr std::size_t kMostMemory = std::size_t{64} << 20;
  const std::scoped_lock lock(mutex_);
  std::size_t memory = 0;
  for (const std::shared_ptr<Shard>& shard : shards_) {
    if (shard->place == place) return shard;
    memory += shard->memory;
  }
  while (shards_.size() >= kMostShards || memory > kMostMemory) {
    memory -= std::min<std::size_t>(memory, shards_.back()->memory);
    shards_.pop_back();
  }
  shards_.push_front(std::make_shared<Shard>());
  shards_.front()->place = place;
  return shards_.front();
}

}  // namespace spotweld::io::zarr

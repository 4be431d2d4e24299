#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>

#include "runtime/io/zarr/reading/chunk_file.h"

namespace spotweld::io::zarr {

/// Opens an array's files for a reader, and keeps the last few shards open, so that an index is not read
/// again for each chunk. Any thread may use it. The array must outlive it.
class OpenFiles {
 public:
  explicit OpenFiles(const Array& array) : array_(array) {}

  std::shared_ptr<const ChunkFile> at(const Extents& place);

 private:
  /// Threads that want one shard wait for the first of them to open it, and keep no others waiting.
  struct Shard {
    Extents place;
    std::mutex opening;
    std::shared_ptr<const ChunkFile> file;
    std::exception_ptr failure;
    std::atomic<std::size_t> memory = 0;
  };

  std::shared_ptr<Shard> shard_at(const Extents& place);

  const Array& array_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Shard>> shards_;
};

}  // namespace spotweld::io::zarr

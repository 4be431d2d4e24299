#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "runtime/io/zarr/reading/chunk_file.h"

namespace spotweld::io::zarr {

/// Opens an array's files for a reader, and keeps the last few shards open, so that an index is not read
/// again for each chunk. Any thread may use it. The array must outlive it.
class OpenFiles {
 public:
  explicit OpenFiles(const Array& array) : array_(array) {}

  std::shared_ptr<const ChunkFile> at(const Extents& place);

 private:
  const Array& array_;
  std::mutex mutex_;
  std::deque<std::pair<Extents, std::shared_ptr<const ChunkFile>>> shards_;
  std::size_t memory_ = 0;
};

}  // namespace spotweld::io::zarr

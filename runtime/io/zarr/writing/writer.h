#pragma once

#include <limits>
#include <vector>

#include "ir/data/source.h"
#include "runtime/io/zarr/reading/chunk_file.h"
#include "runtime/io/zarr/reading/selection.h"
#include "runtime/io/zarr/writing/staging.h"
#include "runtime/memory/memory.h"

namespace spotweld::io::zarr {

struct Workers {
  ir::RunTasks run = ir::in_turn;
  int count = 1;
  /// A batch is no larger, unless one slab is.
  std::int64_t most_bytes = std::numeric_limits<std::int64_t>::max();
  /// If there is one, a slab of more than twice that size waits in its spill space.
  const runtime::Memory* memory = nullptr;

  [[nodiscard]] bool spills(std::int64_t batch_bytes) const {
    return memory != nullptr && batch_bytes / 2 > most_bytes;
  }
};

/// Takes the numbers of a region that is not empty, in C order, and stages them a batch of whole slabs at a
/// time, so that each file is written once. The caller keeps the array's shape from changing meanwhile.
class Writer {
 public:
  Writer(const Array& array, const Region& region, Staging& staging, Workers workers);

  /// The number of values that is best pushed at once.
  [[nodiscard]] std::int64_t batch_length() const { return batch_length_; }
  /// How many values are still to come.
  [[nodiscard]] std::int64_t wanted() const { return chunks_.whole().volume() - written_ - pending_count_; }

  /// Takes packed values, but no more than are wanted.
  void push(Bytes values);
  /// Gives every point one value, instead of any `push`.
  void repeat(const std::byte* value);

 private:
  /// The values of the points of `frame` from number `first` on, which lie `stride` bytes apart.
  struct Values {
    const Box& frame;
    std::int64_t first;
    const std::byte* data;
    std::int64_t stride;
  };

  [[nodiscard]] std::int64_t next_batch_length() const;
  void hold(Bytes values, std::int64_t batch_bytes);
  void write_batch(const std::byte* data, std::int64_t stride);
  void write_spilled(const Box& box);
  void write_files(const Box& box, Values values);
  /// A chunk's new stored bytes, or none if it should be absent.
  Bytes encode(const Extents& piece, Values values, const ChunkFile& old, Workspace& workspace) const;

  const Array& array_;
  Staging& staging_;
  Workers workers_;
  Grid chunks_;
  Grid files_;
  Slabs slabs_{files_};
  std::int64_t batch_length_;
  std::int64_t written_ = 0;
  Buffer pending_;
  runtime::Extent spilled_;  ///< If there is one, the pending values are there.
  std::int64_t pending_count_ = 0;
  Workspaces workspaces_;
};

}  // namespace spotweld::io::zarr

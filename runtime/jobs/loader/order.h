#pragma once

// The order of an epoch. Its blocks are permuted, and laid end to end. Each rank takes a stretch of that, and
// cuts it into batches. Each worker takes a stretch of those batches, and mixes their cells a window at a
// time. Any window is worked out from the seed alone, in time that does not depend on the number of cells.

#include <cstdint>
#include <vector>

#include <spotweld/cell_loader_options.h>

namespace spotweld::jobs::loader {

/// A shuffle of the numbers below a count that takes no memory.
class Permutation {
 public:
  Permutation(std::int64_t count, std::uint64_t key);
  std::int64_t operator()(std::int64_t number) const;

 private:
  std::uint64_t count_;
  std::uint64_t key_;
  int half_bits_;
};

/// How a rank's cells are cut into batches. The options have their defaults filled in.
class RankShare {
 public:
  RankShare(std::int64_t cells, const CellLoaderOptions& options);

  [[nodiscard]] std::int64_t batches() const { return batches_; }
  /// Where a batch starts among the epoch's cells. For `batches()`, it is where the last one ends.
  [[nodiscard]] std::int64_t start_of(std::int64_t batch) const;
  /// After the rank's last cell, which may be in no batch.
  [[nodiscard]] std::int64_t end() const { return first_ + count_; }

 private:
  std::int64_t batch_size_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t batches_;
};

/// Some batches' cells.
struct WindowOrder {
  std::vector<std::int64_t> cells;
  std::vector<std::int64_t> ends;  ///< Of each batch among those.
};

/// The batches that one worker has left. Taken from all workers in turn, they are the rank's batches in
/// order.
class WorkerOrder {
 public:
  /// `from.batch` batches are done, by `from.workers` workers together.
  WorkerOrder(std::int64_t cells, const CellLoaderOptions& options, const CellLoaderState& from,
              std::int64_t worker);

  /// It has no batch at the end.
  WindowOrder next_window();

 private:
  void add_cells(std::int64_t begin, std::int64_t end, std::vector<std::int64_t>& cells) const;

  const CellLoaderOptions& options_;
  std::int64_t cells_;
  std::uint64_t key_;
  Permutation whole_blocks_;
  std::int64_t short_block_place_;  ///< How many whole blocks come before the cells that fill none.
  RankShare share_;
  // Among the rank's batches.
  std::int64_t first_ = 0;
  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
};

/// Not negative.
std::int64_t fingerprint_of(std::int64_t cells, const CellLoaderOptions& options);

}  // namespace spotweld::jobs::loader

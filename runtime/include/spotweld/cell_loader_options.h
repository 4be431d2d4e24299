#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spotweld {

struct CellLoaderOptions {
  std::int64_t batch_size = 1024;
  std::vector<std::string> obs;      ///< The columns that come with each batch.
  std::optional<std::string> layer;  ///< In place of X.
  std::optional<bool> dense;         ///< By default, batches are dense if all the stores are.

  bool shuffle = true;
  std::uint64_t seed = 0;
  bool drop_last = false;  ///< Whether the cells that fill no batch are left out of an epoch.
  /// How many neighbouring cells are read together. By default it is about what two stored chunks hold, but
  /// at most a 64th of the buffer, and for a matrix in memory 1.
  std::optional<std::int64_t> block_size;
  /// How many cells are mixed, rounded up to whole batches. By default it is 32,768, or what takes 256 MiB.
  std::optional<std::int64_t> buffer_size;

  /// How many batches are made ahead. With 0, nothing is read ahead either.
  std::int64_t prefetch = 2;

  /// Processes that differ in `rank` alone share out each epoch's cells.
  std::int64_t rank = 0;
  std::int64_t world_size = 1;
};

/// How far a loader has come. It is the same on every rank that has taken as many batches.
struct CellLoaderState {
  std::int64_t epoch = 0;
  std::int64_t batch = 0;        ///< How many of the epoch's batches are done.
  std::int64_t workers = 0;      ///< How many shared those, or 0 if that is not known.
  std::int64_t fingerprint = 0;  ///< Of the number of cells, and of the options that the order depends on.
};

}  // namespace spotweld

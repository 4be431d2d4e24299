#pragma once

#include <memory>
#include <optional>

#include "runtime/io/zarr/reading/open_files.h"
#include "runtime/io/zarr/reading/read_ahead.h"
#include "runtime/io/zarr/reading/selection.h"

namespace spotweld::io::zarr {

/// Finds the chunk of each piece of a grid. From a server, it fetches many at once. Any thread may use it.
/// The array and the grid, which is not empty, must outlive it.
class PieceFiles {
 public:
  PieceFiles(const Array& array, const Grid& grid);

  StoredChunk at(const Extents& piece);
  /// Says that these pieces are about to be wanted, in C order.
  void expect(const Box& pieces);
  /// From now on, only those are fetched ahead.
  void stop_guessing() {
    if (read_ahead_) read_ahead_->stop_guessing();
  }

 private:
  StoredChunk open(const Extents& piece);
  StoredChunk fetch(std::int64_t number);

  const Array& array_;
  const Grid& grid_;
  Box pieces_;
  OpenFiles files_;
  std::optional<ReadAhead> read_ahead_;  ///< Last, so that its threads end before what they use does.
};

}  // namespace spotweld::io::zarr

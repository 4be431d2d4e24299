#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/jobs/loader/atlas.h"
#include "runtime/system/fork.h"

namespace spotweld::jobs::loader {

/// As `CellBatch`.
struct Batch {
  Typed matrix;
  std::vector<Typed> obs;
  Typed positions;
};

/// Lends memory for dense batches, and takes it back for later ones. The context's pool would drop such large
/// buffers to make room for a window's many small ones, and new pages cost as much as a batch does.
class DenseBuffers {
 public:
  /// Room for a whole batch. It may outlive this.
  runtime::Bytes take(const Atlas& atlas);

 private:
  struct Spare {
    runtime::Mutex mutex;
    std::array<runtime::Bytes, 4> buffers;
    std::size_t count = 0;
  };
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
};

/// Copies the rows of those cells, and checks their columns.
Batch make_batch(std::span<const std::int64_t> cells, std::span<const Row> rows, const Atlas& atlas,
                 DenseBuffers& buffers);

}  // namespace spotweld::jobs::loader

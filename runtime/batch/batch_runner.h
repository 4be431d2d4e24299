#pragma once

#include "runtime/batch/launch_pad.h"

namespace spotweld::runtime {

/// Runs a program on each batch by itself. One thread at a time may use it.
class BatchRunner {
 public:
  /// `pad` must outlive it.
  explicit BatchRunner(LaunchPad& pad);

  /// The result lasts until the pad's next task. Its columns are in `destination` or `output`, or are views
  /// of the batch or of the constants.
  const ir::Chunk& run(const BatchData& batch, cpu::Arena& output, const Destination& destination = {});

 private:
  LaunchPad& pad_;
  std::vector<std::int64_t> sizes_;  ///< Of each scalar of a flat result's element.
};

}  // namespace spotweld::runtime

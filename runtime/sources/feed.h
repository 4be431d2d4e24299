#pragma once

#include <vector>

#include "runtime/sources/window.h"

namespace spotweld::runtime {

/// Brings one task's rows of one input into memory, a morsel at a time. Each column that lies in a source has
/// one buffer, of about a block, and no scalar is read twice.
class Feed {
 public:
  /// The task ends before row `end`. `memory` and `run` must outlive the feed.
  Feed(ir::Vector input, std::int64_t end, const Memory& memory, const ir::RunTasks& run);

  /// About how many bytes the buffers of a feed of `input` hold.
  static std::int64_t bytes_for(const ir::Vector& input);

  /// The row at which a morsel that starts at `first` should end. It does not depend on the threads.
  [[nodiscard]] std::int64_t morsel_end(std::int64_t first) const;
  /// The rows from `first` up to `end`, which is at most `morsel_end(first)`. They last until the next call.
  ir::Chunk read(std::int64_t first, std::int64_t end);

 private:
  void fill(ir::Chunk& chunk, Window::Wanted rows, std::size_t& next_window);

  ir::Vector input_;
  std::int64_t end_;
  const Memory* memory_;
  const ir::RunTasks* run_;
  std::vector<Window> windows_;
};

}  // namespace spotweld::runtime

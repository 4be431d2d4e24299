#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runtime/pipeline/words.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/feed.h"
#include "runtime/sources/sliding.h"

namespace spotweld::runtime::cpu {

/// What the tasks of a loop read.
struct LoopReads {
  std::span<const ir::Vector> inputs;
  std::int64_t first_index;  ///< The loop's, at the start of the inputs.
  const Memory& memory;
  const ir::RunTasks& reading;  ///< How a task reads sources. Null if there are none.
  const SlidingReads& sliding;
  std::span<const std::size_t> capture_words;  ///< Where each capture starts among a kernel's arguments.
  const ir::Source* order;                     ///< As a `Frame` has it.
};

/// Hands one task's rows to its kernel in *morsels*, within each of which every input is one chunk in memory.
class Morsels {
 public:
  /// `rows` count from the inputs' start. What `reads` refers to must outlive this.
  Morsels(const LoopReads& reads, Rows rows);

  /// The first row of the next morsel.
  [[nodiscard]] std::int64_t row() const { return row_; }
  /// Adds the next morsel, which ends at `end` or before, to a kernel's arguments. It lasts until `release`.
  void add_next(Arguments& arguments, std::int64_t end, bool resumes);
  /// Ends the morsel that was just added at `end` instead, if that is sooner and its inputs are in memory.
  void shorten(Arguments& arguments, std::int64_t end);
  void release() const;

 private:
  void read_up_to(std::int64_t end, Arguments& arguments);

  LoopReads reads_;
  std::int64_t row_;
  std::int64_t end_;
  std::int64_t previous_ = -1;       ///< The first row of the last morsel.
  std::size_t length_word_ = 0;      ///< Where its length is among the arguments.
  Rows read_;                        ///< The rows that are in memory.
  std::vector<std::size_t> chunks_;  ///< Where those lie in each input.
  std::vector<Feed> feeds_;
  std::vector<ir::Chunk> fed_;
  std::vector<std::pair<Window, std::int64_t>> windows_;  ///< Each with the end of what the task reaches.
  std::vector<ir::Move>
      moves_;  ///< Of the rows that were read but have not run, to their indices, last first.
};

}  // namespace spotweld::runtime::cpu

#pragma once

#include <span>
#include <vector>

#include "runtime/pipeline/words.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/feed.h"

namespace spotweld::runtime::cpu {

/// Hands one task's rows to its kernel in *morsels*, within each of which every input is one chunk in memory.
class Morsels {
 public:
  /// `rows` count from the inputs' start, where the loop's index is `first_index`. `reading` is how the task
  /// reads sources, or null if there are none. All must outlive this.
  Morsels(std::span<const ir::Vector> inputs, Rows rows, std::int64_t first_index, const Memory& memory,
          const ir::RunTasks& reading);

  /// The first row of the next morsel.
  [[nodiscard]] std::int64_t row() const { return row_; }
  /// Adds the next morsel, which ends at `end` or before, to a kernel's arguments. It lasts until `release`.
  void add_next(Arguments& arguments, std::int64_t end, bool resumes);
  void release() const;

 private:
  std::span<const ir::Vector> inputs_;
  std::int64_t first_index_;
  std::int64_t row_;
  std::int64_t previous_ = -1;       ///< The first row of the last morsel.
  std::vector<std::size_t> chunks_;  ///< Where that lies in each input.
  std::vector<Feed> feeds_;
};

}  // namespace spotweld::runtime::cpu

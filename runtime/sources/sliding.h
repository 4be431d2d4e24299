#pragma once

#include <optional>
#include <vector>

#include "compiler/analysis/reach.h"
#include "compiler/plan/plan.h"
#include "ir/interpreter/interpreter.h"
#include "runtime/sources/window.h"

namespace spotweld::runtime {

/// The vectors in sources that a loop looks into near a point that moves forward with its index, as a stencil
/// does. These are never read whole: each task slides a window over them. Any thread may use it.
class SlidingReads {
 public:
  struct Read {
    std::size_t capture;
    ir::Chunk scalars;
    std::int64_t widest = 0;  ///< About the most that a morsel reaches.
  };

  /// Of those `rows` of the loop, from the first of which all others here count. A morsel should reach
  /// about `morsel` scalars.
  SlidingReads(const compiler::LoopStep& step, const ir::Environment& values, compiler::Positions rows,
               std::int64_t morsel, const Memory& memory);

  [[nodiscard]] const std::vector<Read>& reads() const { return reads_; }
  [[nodiscard]] std::int64_t morsel_rows() const { return morsel_rows_; }
  /// The elements that `rows` may read.
  [[nodiscard]] compiler::Positions reach(const Read& read, compiler::Positions rows) const;
  /// As in runtime/sources/cuts.h.
  [[nodiscard]] std::int64_t next_cut(std::int64_t row) const;
  /// About how many bytes one task's windows hold.
  [[nodiscard]] std::int64_t bytes() const;

 private:
  /// How many rows a morsel should have, if the read can slide.
  std::optional<std::int64_t> measure(Read& read, std::int64_t morsel, const Memory& memory) const;

  const compiler::LoopStep& step_;
  compiler::Positions rows_;
  std::optional<compiler::Reach> reach_;
  std::vector<Read> reads_;
  std::int64_t morsel_rows_;
};

}  // namespace spotweld::runtime

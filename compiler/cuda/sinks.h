#pragma once

// A parallel loop's builders, as a GPU's kernel holds them.

#include "compiler/cuda/schedule.h"
#include "compiler/cuda/team.h"
#include "compiler/kernel/lowering/lower.h"
#include "compiler/kernel/lowering/sink.h"

namespace spotweld::compiler::cuda {

/// Where a task stands in its loop.
struct Station {
  kernel::Code& code;
  const Team& team;
  kernel::Operand first_row;             ///< Of the task's.
  std::function<kernel::Operand()> row;  ///< The one whose code is being written.
};

/// One builder for one sweep. Every task of a block must run the code that it writes outside the loop.
struct Outlet {
  kernel::SinkPointer sink;
  std::function<void()> finish = [] {};  ///< Writes what follows the loop.
};

/// `given` is the route's argument.
Outlet open_outlet(const Station& station, const Target& target, const Route& route, kernel::Sweep sweep,
                   const kernel::Item& given, bool merges_once);

/// The parts of `Route::argument`.
enum RoutePart : std::uint8_t { kNumber, kVector, kBlockTotals, kTaskTotals };

/// Whether tasks contribute to the route's total in that sweep.
bool makes_total(const Route& route, kernel::Sweep sweep);

}  // namespace spotweld::compiler::cuda

#pragma once

// From a plan's steps to a GPU's kernels.

#include "compiler/cuda/schedule.h"
#include "compiler/kernel/lowering/lower.h"

namespace spotweld::compiler::cuda {

/// Runs in one warp. Its arguments are the captures, and its output is the step's value.
kernel::Kernel lower_task(const TaskStep& step, kernel::Sweep sweep, const kernel::Layout& layout);

/// Its arguments are the captures, the first row's index, the number of rows, each task's share of the work,
/// the number of the grid's first task, and the stored inputs. Its state is each route's argument.
kernel::Kernel lower_loop(const LoopStep& step, const Schedule& schedule, kernel::Sweep sweep,
                          const kernel::Layout& layout);

/// The builders of the totals that a sweep makes, in order.
std::vector<ir::BuilderType> totals_of(const Schedule& schedule, kernel::Sweep sweep);

/// Follows a sweep, in one warp. Its state is the blocks' totals for each of `totals_of`, and its output
/// their grand totals. After the counting sweep it also leaves, in each block's place, the total of those
/// before it.
kernel::Kernel lower_totals(const Schedule& schedule, kernel::Sweep sweep);

}  // namespace spotweld::compiler::cuda

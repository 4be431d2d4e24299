#pragma once

// From plan steps to kernels.

#include "compiler/kernel/ir/abi.h"
#include "compiler/kernel/ir/kernel.h"
#include "compiler/plan/plan.h"

namespace spotweld::compiler::kernel {

/// Which of a step's kernels.
enum class Sweep : std::uint8_t {
  count,  ///< The first run of a replayed loop.
  build,  ///< The run that gives the step's value.
  /// In place of `build`, for a loop's only vecmerger if copies of its vector would cost too much, and for a
  /// partitioner whose keys come in no order.
  stage,
  settle,    ///< After a partitioner's `stage`. It runs no loop of the step's, and sorts one bucket in place.
  diagnose,  ///< Run after another has failed, to find the first failure and its details. Builds nothing.
};

/// What a block's sink takes from the runtime, and what it gives back. `{}` stands for nothing.
///
///   strategy    sweep     takes                           gives
///   reduce      build                                     the block's total
///   store       build     the block's part of the result
///   append      build     a partitioner's number of keys  the block's values
///   scan        count                                     the block's total
///               build     {carry, part of the result}
///   copies      build     memory for the task's own copy
///               stage     the number of keys              the block's {key, value} pairs
///   hash        build     the bypass threshold of `hashed_sink`   the block's dictionary
///   partition   count     {zeroed counts, shift, keys}
///               build     {cursors, the result's values}
///               stage     {cursors, shift, keys, pairs}
///               settle    {a bucket's pairs, its keys}    the offset of each key in it
///   any         diagnose  the number of keys, as an i64
///
/// A partition counts, and stages, by the `Buckets` of sink.h. Its pairs are a u16 beside each of the
/// result's values.
Type sink_argument(const Target& target, Sweep sweep);
Type sink_output(const Target& target, Sweep sweep);
/// Whether it leaves its work in the memory that it takes, and so gives nothing.
bool fills_argument(const Target& target, Sweep sweep);

/// Its arguments are the captures, and then a packed vector for each store. Its output is the step's value.
Kernel lower_step(const TaskStep& step, Sweep sweep, const Layout& layout);

/// Runs one morsel of one block. Its arguments are the captures, what each sink takes, the morsel's first
/// index and length, whether it resumes the block, whether it is its task's first, and its part of each
/// stored input. Its output is what each sink gives for the block so far. To `settle`, it is given only what
/// the sink takes.
Kernel lower_step(const LoopStep& step, Sweep sweep, const Layout& layout);

}  // namespace spotweld::compiler::kernel

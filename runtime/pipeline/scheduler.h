#pragma once

// The one place where a loop's rows are handed to kernels, and their outputs to sinks.

#include <functional>
#include <span>
#include <vector>

#include "ir/interpreter/watch.h"
#include "runtime/pipeline/sink.h"
#include "runtime/system/executor.h"

namespace spotweld::runtime {

/// What the rows up to `end` gave, for each sink. It has no outputs if the sinks have those rows already.
struct BlockOutput {
  std::int64_t end = 0;
  ir::Value::Fields outputs;
};

/// Runs as many of the first of `rows` as it chooses, and at least one if there are any. One thread calls it,
/// with the rows that are left of one task.
using BlockRunner = std::function<BlockOutput(Rows rows)>;

/// What the scheduler may do when a block runs out of memory.
enum class Retry : std::uint8_t {
  never,
  fewer_workers,  ///< The block left no trace, so it runs again beside half as many others.
  fewer_rows,     ///< The same, and once it runs alone, with half as many rows.
};

/// A source of rows, a kernel on some device, and sinks.
struct Pipeline {
  /// The first row of each task, and then the length.
  std::span<const std::int64_t> tasks;
  /// Opens the source at the `rows` that are left of a task. Any thread may call it.
  std::function<BlockRunner(std::size_t task, Rows rows)> open;
  /// If there are none, the outputs are dropped.
  std::vector<Sink*> sinks;
  /// How many tasks may run at once. With 1, they run in order on the calling thread.
  std::int64_t workers = 1;
  Retry retry = Retry::never;
  /// If there is one, it is called once the sinks have a block's outputs.
  std::function<void()> consumed;
};

/// Runs every row, and gives how many threads took part. Of the tasks that fail, the first one's failure is
/// thrown. It does not finish the sinks.
int run_pipeline(const Pipeline& pipeline, Executor& executor, ir::Watch* watch);
/// The same, with the tasks in order on the calling thread.
void run_in_order(const Pipeline& pipeline, ir::Watch* watch);

}  // namespace spotweld::runtime

#include "runtime/pipeline/streaming.h"

#include <array>
#include <cstdint>
#include <limits>

#include "ir/interpreter/watch.h"
#include "runtime/pipeline/scheduler.h"

namespace spotweld::runtime {

// It has one task, whose rows are batches, and which ends when they do.
ir::Value run_stream(StreamSource& source, Sink& sink, const Memory& memory, const ir::Evaluator& evaluator) {
  const std::array<std::int64_t, 2> task = {0, std::numeric_limits<std::int64_t>::max()};
  const BlockRunner next_batch = [&](Rows batches) -> BlockOutput {
    if (!source.fetch(memory)) return {batches.end};
    return {batches.first + 1, {source.evaluate(evaluator)}};
  };
  run_in_order({.tasks = task,
                .open = [&](std::size_t, Rows) { return next_batch; },
                .sinks = {&sink},
                .consumed = [&] { source.release(); }},
               ir::Watch::current());
  return sink.finish();
}

}  // namespace spotweld::runtime

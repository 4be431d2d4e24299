#include "runtime/pipeline/write_result.h"

#include <algorithm>
#include <array>
#include <optional>

#include "compiler/plan/final_loop.h"
#include "ir/core/build.h"
#include "ir/core/graph.h"
#include "runtime/pipeline/scheduler.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/cuts.h"
#include "runtime/sources/feed.h"
#include "runtime/sources/loading.h"

namespace spotweld::runtime {
namespace {

using ir::Value;
using ir::Vector;

// For each thread, in a block.
constexpr std::int64_t kTasks = 8;
constexpr std::int64_t kSourceBlocks = 2;
// A scan's float totals depend on its blocks, so those are cut for so many threads, however many there are.
constexpr int kThreadsOfScan = 3;
// For loops whose rows give many elements each.
constexpr std::int64_t kLeastElements = 1 << 18;
constexpr std::int64_t kGrowth = 4;
// A source's blocks may each take one part in so many of the memory.
constexpr std::int64_t kShareOfBlock = 12;

// Whether an inner loop adds to the result, so that a row may give any number of elements.
bool expands(const ir::For& loop, const Type& result) {
  const Type appender = ir::appender(result.element()).type();
  bool found = false;
  ir::for_each_distinct_node(loop.body.body, [&](const ir::Expr& node) {
    found |= node.as<ir::For>() != nullptr && (node.type() == appender || node.type() == loop.builder.type());
  });
  return found;
}

/// Chooses blocks that keep every thread busy, and are whole parts unless a source's blocks lie otherwise.
class BlockSizer {
 public:
  BlockSizer(std::vector<Vector> inputs, std::int64_t length, bool has_inner_loop, std::int64_t part_length,
             const Executor& executor, int threads)
      : inputs_(std::move(inputs)),
        length_(length),
        part_length_(part_length),
        threads_(threads),
        most_(length) {
    const Workload workload(inputs_, length, has_inner_loop);
    const std::int64_t row_work = length == 0 ? 1 : workload.total() / length;
    const std::int64_t busy = kTasks * threads * executor.grain(workload.grain()) / row_work;
    usual_ = std::max<std::int64_t>(busy / part_length, 1) * part_length;
  }

  [[nodiscard]] Rows block_from(std::int64_t first) const {
    std::int64_t end = first;
    for (std::int64_t block = 0; block < kSourceBlocks * threads_ && end < length_ && has_source(inputs_);
         ++block)
      end = next_cut(inputs_, end + 1);
    end = next_cut(inputs_, std::max(end, first + std::min(usual_, length_ - first)));
    return {first, first + std::min(end - first, most_)};
  }

  /// For a loop whose rows give any number of elements. Its blocks start with one row, and grow until they
  /// give about a part.
  void learn(std::int64_t rows, std::int64_t elements) {
    const std::int64_t each = std::max<std::int64_t>(elements / std::max<std::int64_t>(rows, 1), 1);
    most_ = std::min(std::max(part_length_, kLeastElements) / each, kGrowth * rows) + 1;
  }

 private:
  std::vector<Vector> inputs_;
  std::int64_t length_;
  std::int64_t part_length_;
  int threads_;
  std::int64_t most_;
  std::int64_t usual_ = 0;
};

// The block before is held too, until its last part is whole.
int threads_that_fit(const std::vector<Vector>& inputs, const Host& host) {
  std::int64_t bytes = 0;
  for (const Vector& input : inputs) bytes += 2 * kSourceBlocks * Feed::bytes_for(input);
  return static_cast<int>(std::min<std::int64_t>(host.executor.threads(), host.memory.tasks_that_fit(bytes)));
}

// It has one task, whose blocks are each run on all threads.
void write_blocks(Backend& backend, const Type& type, const PartWriter& writer, std::int64_t length,
                  const BlockRunner& run_block) {
  WriterSink sink(backend, type, writer);
  const std::array<std::int64_t, 2> task = {0, length};
  run_in_order({.tasks = task, .open = [&](std::size_t, Rows) { return run_block; }, .sinks = {&sink}},
               ir::Watch::current());
  sink.finish();
}

void write_vector(Backend& backend, Vector whole, const Type& type, const PartWriter& writer) {
  const Host& host = backend.host();
  if (has_long_blocks(whole, host.memory.limit() / kShareOfBlock))
    whole = loaded(whole, host.memory, host.executor, Spilling::if_short);
  const BlockSizer sizer({whole}, whole.length(), false, writer.length, host.executor,
                         threads_that_fit({whole}, host));
  std::optional<Vector> block;
  write_blocks(backend, type, writer, whole.length(), [&](Rows rest) {
    if (block) evict(*block);
    const Rows rows = sizer.block_from(rest.first);
    block = whole.slice(rows.first, rows.size());
    return BlockOutput{rows.end, {loaded(*block, host.memory, host.executor)}};
  });
}

}  // namespace

void write_result(Backend& backend, const Executable& executable, std::span<const Value> arguments,
                  const PartWriter& writer) {
  const compiler::Plan& plan = executable.plan;
  const Type& type = executable.program.body.type();
  const std::optional<std::size_t> last = compiler::final_loop(plan, backend.machine());
  if (!last) return write_vector(backend, backend.run(executable, arguments).vector(), type, writer);

  Frame frame = backend.start(executable, arguments);
  backend.run_steps(std::span(plan.steps).first(*last), frame);
  frame.result_spilling = Spilling::never;
  const std::span steps = std::span(plan.steps).subspan(*last);
  const auto& loop = std::get<compiler::LoopStep>(steps[0].action);
  const std::int64_t length = frame.evaluate(loop.length).integer();
  std::optional<Value> carry;
  if (loop.is_replayed())
    frame.destinations[loop.targets.data()] = {.spilling = Spilling::never, .carry = &carry};
  const Executor& executor = backend.host().executor;
  backend.load_long_blocks(loop, frame, backend.host().memory.limit() / kShareOfBlock);
  const std::vector<Vector> inputs = frame.stored_inputs(loop);
  BlockSizer sizer(inputs, length, traits(loop.loop.body.body).has_loop, writer.length, executor,
                   loop.is_replayed() ? kThreadsOfScan : threads_that_fit(inputs, backend.host()));
  const bool is_expanding = expands(loop.loop, type);
  if (is_expanding) sizer.learn(0, 0);
  write_blocks(backend, type, writer, length, [&](Rows rest) {
    const Rows rows = sizer.block_from(rest.first);
    frame.set(steps[0].output, backend.run_rows(loop, frame, rows));
    for (const compiler::Step& step : steps.subspan(1))
      frame.set(step.output, frame.evaluate(std::get<compiler::HostStep>(step.action).value));
    const Vector block = frame.evaluate(plan.result).vector();
    for (const compiler::Step& step : steps) frame.erase(step.output);
    if (is_expanding) sizer.learn(rows.size(), block.length());
    return BlockOutput{rows.end, {block}};
  });
}

}  // namespace spotweld::runtime

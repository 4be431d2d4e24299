#include "runtime/pipeline/parts.h"

#include <algorithm>
#include <array>
#include <optional>

#include "compiler/plan/final_loop.h"
#include "ir/core/build.h"
#include "ir/core/graph.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/cuts.h"
#include "runtime/sources/loading.h"

namespace spotweld::runtime {
namespace {

using ir::Value;
using ir::Vector;

// For each thread, in a batch.
constexpr std::int64_t kTasks = 8;
constexpr std::int64_t kSourceBlocks = 2;
// A scan's float totals depend on its batches, so those are cut for so many threads, however many there are.
constexpr int kThreadsOfScan = 3;
// For loops whose rows give many elements each.
constexpr std::int64_t kLeastElements = 1 << 18;
constexpr std::int64_t kGrowth = 4;

/// Cuts vectors of any lengths into a sink's parts.
class Cutter {
 public:
  Cutter(Backend& backend, Type type, const PartSink& sink)
      : backend_(backend), type_(std::move(type)), sink_(sink) {}

  void add(const Vector& batch) {
    const Vector all = rest_ ? chain(std::array{*rest_, batch}) : batch;
    rest_.reset();
    std::int64_t first = 0;
    for (; all.length() - first >= sink_.length; first += sink_.length)
      hand_over(all.slice(first, sink_.length));
    if (first < all.length()) rest_ = all.slice(first, all.length() - first);
  }

  void finish() const {
    if (rest_) hand_over(*rest_);
  }

 private:
  void hand_over(const Vector& part) const {
    const ir::Chunk& first = part.chunks()[0];
    const bool is_ready = part.chunks().size() == 1 && first.form == ir::Form::scalars &&
                          first.column.is_packed() && first.column.space == nullptr && !is_spilled(first) &&
                          first.column.address() % first.column.stride == 0;
    sink_.consume(is_ready ? part : backend_.deliver(part, type_, Delivery::host).vector());
  }

  Backend& backend_;
  Type type_;
  const PartSink& sink_;
  std::optional<Vector> rest_;
};

// Whether an inner loop adds to the result, so that a row may give any number of elements.
bool expands(const ir::For& loop, const Type& result) {
  const Type appender = ir::appender(result.element()).type();
  bool found = false;
  ir::for_each_distinct_node(loop.body.body, [&](const ir::Expr& node) {
    found |= node.as<ir::For>() != nullptr && (node.type() == appender || node.type() == loop.builder.type());
  });
  return found;
}

// Batches keep every thread busy, and are whole parts unless a source's blocks lie otherwise. There is always
// one. `run` gives the number of elements that it made. If the loop `is_expanding`, batches start with one
// row, and grow until they give about a part.
void for_each_batch(const std::vector<Vector>& inputs, std::int64_t length, bool has_inner_loop,
                    bool is_expanding, std::int64_t part_length, const Executor& executor, int threads,
                    const std::function<std::int64_t(Rows)>& run) {
  const Workload workload(inputs, length, has_inner_loop);
  const std::int64_t row_work = length == 0 ? 1 : workload.total() / length;
  const std::int64_t busy = kTasks * threads * executor.grain(workload.grain()) / row_work;
  const std::int64_t usual = std::max<std::int64_t>(busy / part_length, 1) * part_length;
  std::int64_t most = is_expanding ? 1 : length;
  std::int64_t first = 0;
  do {
    std::int64_t end = first;
    for (std::int64_t block = 0; block < kSourceBlocks * threads && end < length && has_source(inputs);
         ++block)
      end = next_cut(inputs, end + 1);
    end = next_cut(inputs, std::max(end, first + std::min(usual, length - first)));
    end = first + std::min(end - first, most);
    const std::int64_t made = run({first, end});
    if (is_expanding && end < length) {
      const std::int64_t each = std::max<std::int64_t>(made / (end - first), 1);
      most = std::min(std::max(part_length, kLeastElements) / each, kGrowth * (end - first)) + 1;
    }
    first = end;
  } while (first < length);
}

}  // namespace

void run_in_parts(Backend& backend, const Executable& executable, std::span<const Value> arguments,
                  const PartSink& sink) {
  const Host& host = backend.host();
  const compiler::Plan& plan = executable.plan;
  const int threads = host.executor.threads();
  Cutter cutter(backend, executable.program.body.type(), sink);
  const std::optional<std::size_t> last = compiler::final_loop(plan, backend.machine());
  if (!last) {
    const Vector whole = backend.run(executable, arguments).vector();
    for_each_batch({whole}, whole.length(), false, false, sink.length, host.executor, threads,
                   [&](Rows rows) {
                     const Vector batch = whole.slice(rows.first, rows.size());
                     cutter.add(loaded(batch, host.memory, host.executor));
                     evict(batch);
                     return rows.size();
                   });
    return cutter.finish();
  }

  Frame frame = backend.start(executable, arguments);
  backend.run_steps(std::span(plan.steps).first(*last), frame);
  frame.result_spilling = Spilling::never;
  const std::span rest = std::span(plan.steps).subspan(*last);
  const auto& loop = std::get<compiler::LoopStep>(rest[0].action);
  const std::int64_t length = frame.evaluate(loop.length).integer();
  std::optional<Value> carry;
  if (loop.is_replayed())
    frame.destinations[loop.targets.data()] = {.spilling = Spilling::never, .carry = &carry};
  for_each_batch(frame.stored_inputs(loop), length, traits(loop.loop.body.body).has_loop,
                 expands(loop.loop, executable.program.body.type()), sink.length, host.executor,
                 loop.is_replayed() ? kThreadsOfScan : threads, [&](Rows rows) {
                   frame.set(rest[0].output, backend.run_rows(loop, frame, rows));
                   for (const compiler::Step& step : rest.subspan(1))
                     frame.set(step.output, frame.evaluate(std::get<compiler::HostStep>(step.action).value));
                   const Vector batch = frame.evaluate(plan.result).vector();
                   cutter.add(batch);
                   for (const compiler::Step& step : rest) frame.erase(step.output);
                   return batch.length();
                 });
  cutter.finish();
}

}  // namespace spotweld::runtime

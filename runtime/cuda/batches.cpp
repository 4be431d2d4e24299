#include "runtime/cuda/batches.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "runtime/pipeline/residence.h"
#include "runtime/pipeline/sink.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/cuts.h"

namespace spotweld::runtime::cuda {
namespace {

using compiler::LoopStep;
using ir::Value;

constexpr std::size_t kBatchesAtOnce = 2;

class Batches {
 public:
  Batches(std::span<const std::unique_ptr<DeviceBackend>> devices, const LoopStep& step, const Frame& frame,
          const LoopOperands& operands)
      : devices_(devices), step_(step), frame_(frame), operands_(operands) {
    for (const auto& device : devices) {
      std::vector<Value>& captures = captures_.emplace_back();
      for (const Value& capture : operands.captures)
        captures.push_back(device->join(capture, step.captures.variables[captures.size()].type()));
    }
    for (const compiler::Target& target : step.targets)
      sinks_.push_back(make_sink(target, devices[0]->host().memory, frame.destination_of(target).spilling));
  }

  Value run(const std::vector<std::int64_t>& starts) {
    const std::size_t count = starts.size() - 1;
    const std::size_t workers = std::min(count, kBatchesAtOnce * devices_.size());
    std::vector<std::uint8_t> is_done(count);
    std::atomic<bool> has_failed = false;
    tasks_on(devices_[0]->host().executor)(workers, [&](std::size_t worker) {
      for (std::size_t batch = worker; batch < count && !has_failed; batch += workers) {
        const Rows rows{starts[batch], starts[batch + 1]};
        std::optional<Value> outputs;
        try {
          poll(frame_.watch);
          outputs = run_on_device(batch % devices_.size(), rows);
        } catch (...) {
          has_failed = true;
          return;
        }
        consume(rows, *outputs);
        is_done[batch] = 1;
      }
    });
    // What is left runs alone and in order, so a batch has all its GPU's memory, and an error is the first.
    for (std::size_t batch = 0; batch < count; ++batch) {
      if (is_done[batch] == 0) run_or_halve(batch % devices_.size(), {starts[batch], starts[batch + 1]});
    }
    Value::Fields joined;
    for (const std::unique_ptr<Sink>& sink : sinks_) joined.push_back(sink->finish());
    return joined;
  }

 private:
  [[nodiscard]] Value run_on_device(std::size_t number, Rows rows) const {
    LoopOperands part = operands_.part(rows);
    part.captures = captures_[number];
    return upload_and_run(*devices_[number], step_, frame_, std::move(part));
  }

  void consume(Rows rows, const Value& outputs) const {
    for (std::size_t i = 0; i < sinks_.size(); ++i)
      sinks_[i]->consume(rows, download(devices_[0]->host(), outputs.fields()[i], step_.targets[i].output()));
  }

  void run_or_halve(std::size_t device, Rows rows) {
    std::optional<Value> outputs;
    try {
      outputs = run_on_device(device, rows);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || rows.size() <= 1) throw;
    }
    if (outputs) return consume(rows, *outputs);
    const std::int64_t middle = rows.first + rows.size() / 2;
    run_or_halve(device, {rows.first, middle});
    run_or_halve(device, {middle, rows.end});
  }

  std::span<const std::unique_ptr<DeviceBackend>> devices_;
  const LoopStep& step_;
  const Frame& frame_;
  const LoopOperands& operands_;
  std::vector<std::vector<Value>> captures_;  ///< On each device.
  std::vector<std::unique_ptr<Sink>> sinks_;
};

}  // namespace

std::int64_t loop_bytes(const LoopStep& step, const LoopOperands& operands) {
  std::int64_t bytes = 0;
  for (const ir::Vector& input : operands.inputs) bytes += bytes_of(input);
  for (std::size_t i = 0; i < step.targets.size(); ++i) {
    if (step.targets[i].strategy != compiler::Strategy::store) continue;
    const std::int64_t values = element_count(operands.length, operands.operands[i].integer());
    for (const Type& leaf : ir::leaves(step.targets[i].builder.merged()))
      bytes += element_count(values, size_of(leaf.scalar()));
  }
  return bytes;
}

Value run_in_batches(std::span<const std::unique_ptr<DeviceBackend>> devices, const LoopStep& step,
                     const Frame& frame, const LoopOperands& operands, std::int64_t count) {
  const Workload workload(operands.inputs, operands.length, traits(step.loop.body.body).has_loop);
  return Batches(devices, step, frame, operands).run(at_cuts(operands.inputs, workload.split(1, count)));
}

}  // namespace spotweld::runtime::cuda

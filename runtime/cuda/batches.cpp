#include "runtime/cuda/batches.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>

#include "ir/core/combiner.h"
#include "ir/interpreter/combine.h"
#include "runtime/pipeline/residence.h"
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
  }

  Value run(const std::vector<std::int64_t>& starts) {
    const std::size_t count = starts.size() - 1;
    const std::size_t workers = std::min(count, kBatchesAtOnce * devices_.size());
    std::vector<std::optional<Value>> done(count);
    std::atomic<bool> has_failed = false;
    devices_[0]->host().executor.run(workers, [&](std::size_t worker) {
      try {
        for (std::size_t batch = worker; batch < count && !has_failed; batch += workers) {
          poll(frame_.watch);
          done[batch] = run_batch(batch % devices_.size(), starts[batch], starts[batch + 1]);
        }
      } catch (...) {
        has_failed = true;
      }
    });
    // What is left runs alone and in order, so a batch has all its GPU's memory, and an error is the first.
    for (std::size_t batch = 0; batch < count; ++batch) {
      if (std::optional<Value>& outputs = done[batch]) {
        outputs_.push_back(std::move(*outputs));
      } else {
        run_or_halve(batch % devices_.size(), starts[batch], starts[batch + 1]);
      }
    }
    Value::Fields joined;
    for (std::size_t target = 0; target < step_.targets.size(); ++target)
      joined.push_back(join_outputs(target));
    return joined;
  }

 private:
  [[nodiscard]] Value run_on_device(std::size_t number, std::int64_t first, std::int64_t end) const {
    LoopOperands part = operands_.part({first, end});
    part.captures = captures_[number];
    return upload_and_run(*devices_[number], step_, frame_, std::move(part));
  }

  [[nodiscard]] Value fetch(const Value& outputs) const {
    Value::Fields fetched;
    for (const compiler::Target& target : step_.targets)
      fetched.push_back(download(devices_[0]->host(), outputs.fields()[fetched.size()], target.output()));
    return fetched;
  }

  [[nodiscard]] Value run_batch(std::size_t device, std::int64_t first, std::int64_t end) const {
    return fetch(run_on_device(device, first, end));
  }

  void run_or_halve(std::size_t device, std::int64_t first, std::int64_t end) {
    std::optional<Value> outputs;
    try {
      outputs = run_on_device(device, first, end);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || end - first <= 1) throw;
    }
    if (outputs) return outputs_.push_back(fetch(*outputs));
    const std::int64_t middle = first + (end - first) / 2;
    run_or_halve(device, first, middle);
    run_or_halve(device, middle, end);
  }

  [[nodiscard]] Value join_outputs(std::size_t index) const {
    const compiler::Target& target = step_.targets[index];
    if (target.strategy == compiler::Strategy::reduce) {
      Value total = identity(target.builder);
      for (const Value& outputs : outputs_) total = combine(target.builder, total, outputs.fields()[index]);
      return total;
    }
    std::vector<ir::Vector> parts;
    parts.reserve(outputs_.size());
    for (const Value& outputs : outputs_) parts.push_back(outputs.fields()[index].vector());
    return chain(parts);
  }

  std::span<const std::unique_ptr<DeviceBackend>> devices_;
  const LoopStep& step_;
  const Frame& frame_;
  const LoopOperands& operands_;
  std::vector<std::vector<Value>> captures_;  ///< On each device.
  std::vector<Value> outputs_;                ///< Of each batch, in order.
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

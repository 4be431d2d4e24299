#include "runtime/cuda/batches.h"

#include <utility>

#include "runtime/pipeline/residence.h"
#include "runtime/pipeline/scheduler.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/cuts.h"

namespace spotweld::runtime::cuda {
namespace {

using compiler::LoopStep;
using ir::Value;

constexpr std::int64_t kBatchesAtOnce = 2;

std::vector<Value> captures_on(DeviceBackend& device, const LoopStep& step, const LoopOperands& operands) {
  std::vector<Value> captures;
  for (const Value& capture : operands.captures)
    captures.push_back(device.join(capture, step.captures.variables[captures.size()].type()));
  return captures;
}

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
  const Host& host = devices[0]->host();
  std::vector<std::vector<Value>> captures;
  for (const auto& device : devices) captures.push_back(captures_on(*device, step, operands));
  const Workload workload(operands.inputs, operands.length, traits(step.loop.body.body).has_loop);
  const std::vector<std::int64_t> batches = at_cuts(operands.inputs, workload.split(1, count));
  const auto open = [&](std::size_t batch, Rows /*all*/) -> BlockRunner {
    return [&, device = batch % devices.size()](Rows rows) {
      LoopOperands part = operands.part(rows);
      part.captures = captures[device];
      const Value outputs = upload_and_run(*devices[device], step, frame, std::move(part));
      BlockOutput block{rows.end, {}};
      for (const compiler::Target& target : step.targets)
        block.outputs.push_back(download(host, outputs.fields()[block.outputs.size()], target.output()));
      return block;
    };
  };
  Pipeline pipeline{.tasks = batches,
                    .open = open,
                    .workers = kBatchesAtOnce * std::ssize(devices),
                    .retry = Retry::fewer_rows};
  std::vector<std::unique_ptr<Sink>> sinks;
  for (const compiler::Target& target : step.targets) {
    sinks.push_back(make_sink(target, host.memory, frame.destination_of(target).spilling));
    pipeline.sinks.push_back(sinks.back().get());
  }
  run_pipeline(pipeline, host.executor, frame.watch);
  Value::Fields results;
  for (const std::unique_ptr<Sink>& sink : sinks) results.push_back(sink->finish());
  return results;
}

}  // namespace spotweld::runtime::cuda

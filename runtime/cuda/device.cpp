#include "runtime/cuda/device.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/cuda/lower.h"
#include "runtime/cuda/dictionaries.h"
#include "runtime/cuda/loop_run.h"
#include "runtime/cuda/upload.h"

namespace spotweld::runtime::cuda {

using compiler::kernel::Sweep;
using ir::Value;

DeviceBackend::DeviceBackend(const Gpu& gpu, const Nvrtc& compiler, std::int64_t memory_limit, Backend& cpu)
    : Backend(cpu.host(), compiler::Machine::gpu),
      gpu_(gpu),
      memory_(gpu, memory_limit),
      launcher_(gpu, compiler, memory_, host()),
      cpu_(cpu) {}

const Value& DeviceBackend::copy_of(const ir::Expr& variable, Frame& frame) {
  const auto found = frame.copies.find(variable);
  if (found != frame.copies.end()) return found->second;
  return frame.copies.emplace(variable, join(frame.values.at(variable), variable.type())).first->second;
}

Value DeviceBackend::run_step(const compiler::TaskStep& step, Frame& frame) {
  Value::Fields captured;
  Launch launch;
  for (std::size_t i = 0; const ir::Expr& variable : step.captures.values)
    launch.arguments.add(captured.emplace_back(copy_of(variable, frame)),
                         step.captures.variables[i++].type());
  const auto attempt = [&](Sweep sweep) {
    const compiler::kernel::Layout& layout = launch.arguments.layout;
    launch.kernel = &frame.kernel<GpuKernel>({&step, sweep, layout}, [&] {
      return launcher_.load(compiler::cuda::lower_task(step, sweep, layout));
    });
    return launcher_.run({&launch, 1});
  };
  const Report report = attempt(Sweep::build);
  if (const auto failure = report.failure()) {
    const ir::Failure& undiagnosed = launch.kernel->sites.at(failure->site).failure;
    const Report second = attempt(Sweep::diagnose);
    if (const auto exact = second.failure())
      raise_diagnosed(launch.kernel->sites.at(exact->site), second.diagnosis());
    // The second run added floats in another order, and passed.
    raise(undiagnosed, {}, std::nullopt);
  }
  // What the task did not allocate is a view of what it captured. The address of a column that was copied in
  // part lies before its memory, and so by chance may seem to be the task's own.
  const bool may_mislead =
      std::ranges::any_of(launch.arguments.words, [&](auto word) { return report.is_in_scratch(word); });
  const auto viewed = std::make_shared<const std::pair<Bytes, Value::Fields>>(
      may_mislead ? report.scratch() : nullptr, std::move(captured));
  const auto owner_of = [&](const std::byte* address) -> std::shared_ptr<const void> {
    if (!may_mislead && report.is_in_scratch(std::bit_cast<std::uintptr_t>(address))) return report.scratch();
    return viewed;
  };
  return OutputReader(report.output(), owner_of, &gpu_).read(step.code.type());
}

Value DeviceBackend::run_step(const compiler::LoopStep& step, Frame& frame) {
  const auto copy = [&](const ir::Expr& variable) { return copy_of(variable, frame); };
  return run_loop(*this, step, frame, LoopOperands(step, frame, copy));
}

Value DeviceBackend::run_rows(const compiler::LoopStep& step, Frame& frame, Rows rows) {
  if (rows.size() == frame.evaluate(step.length).integer()) return run_step(step, frame);
  const auto held = [&](const ir::Expr& variable) { return frame.values.at(variable); };
  LoopOperands operands = LoopOperands(step, frame, held).part(rows);
  std::ranges::transform(step.captures.values, operands.captures.begin(),
                         [&](const ir::Expr& variable) { return copy_of(variable, frame); });
  return upload_and_run(*this, step, frame, std::move(operands));
}

Value DeviceBackend::join(const Value& value, const Type& type) {
  return map_vectors(value, type, [this](const ir::Vector& vector, const Type& element) {
    return upload(*this, vector, element);
  });
}

ir::Vector DeviceBackend::hash_table(const ir::Vector& keys, const Type& key) {
  return table_of_distinct(*this, upload(*this, keys, key), key);
}

}  // namespace spotweld::runtime::cuda

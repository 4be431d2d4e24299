#include "runtime/cuda/cuda_backend.h"

#include <algorithm>
#include <mutex>

#include "compiler/cuda/schedule.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "runtime/cuda/batches.h"
#include "runtime/pipeline/packing.h"
#include "runtime/pipeline/residence.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/loading.h"

namespace spotweld::runtime::cuda {
namespace {

using compiler::LoopStep;
using compiler::TaskStep;
using compiler::cuda::gpu_obstacle;
using ir::Value;

// A batch's copy takes milliseconds, beside which its launches cost nothing.
constexpr std::int64_t kBatchBytes = std::int64_t{64} << 20;
constexpr std::int64_t kFewestOverlapped = 4;
// Of a CPU's blocks, how many make up enough work for a GPU.
constexpr std::int64_t kBlocksPerDevice = 16;

bool is_out_of_memory(const Error& error) { return error.code() == ErrorCode::out_of_memory; }

class CudaBackend : public Backend {
 public:
  CudaBackend(const Options& options, Backend& cpu)
      : Backend(cpu.host(), compiler::Machine::gpu),
        options_(options.gpu),
        memory_limit_(options.gpu.memory_limit != 0 ? options.gpu.memory_limit : options.memory_limit),
        may_use_cpu_(options.device == Device::automatic),
        cpu_(cpu) {}

  Frame start(const Executable& executable, std::span<const Value> arguments) override {
    open();
    if (!may_use_cpu_) for_each_step(executable.plan, refuse_obstacle);
    return Backend::start(executable, arguments);
  }

  Value deliver(const Value& value, const Type& type, Delivery delivery) override {
    try {
      if (delivery == Delivery::device || delivery == Delivery::working)
        return as_result(first(), first().join(value, type), type);
    } catch (const Error& error) {
      if (!is_out_of_memory(error)) throw;
    }
    return cpu_.deliver(download(host(), value, type), type, delivery);
  }

  Value run_step(const TaskStep& step, Frame& frame) override {
    if (!gpu_obstacle(step)) return run_whole(step, frame);
    Frame near = on_cpu(step, frame);
    return cpu_.run_step(step, near);
  }

  Value run_step(const LoopStep& step, Frame& frame) override {
    if (!step.splits_by_rows() && !gpu_obstacle(step)) return run_whole(step, frame);
    return run_rows(step, frame, {0, frame.evaluate(step.length).integer()});
  }

  Value run_rows(const LoopStep& step, Frame& frame, Rows rows) override {
    if (gpu_obstacle(step)) {
      Frame near = on_cpu(step, frame);
      return cpu_.run_rows(step, near, rows);
    }
    const LoopOperands all(step, frame, [&](const ir::Expr& variable) { return frame.values.at(variable); });
    const LoopOperands operands = all.part(rows);
    const std::int64_t bytes = loop_bytes(step, operands);
    const std::int64_t count = batches_wanted(step, frame, operands, bytes);
    try {
      if (count == 1) return first().run_rows(step, frame, rows);
    } catch (const Error& error) {
      if (!is_out_of_memory(error) || operands.length <= 1) throw;
    }
    frame.copies.clear();
    // Two are under way at once, and what is not known of their needs may be as much again.
    const std::int64_t fitting = runs_of(std::max<std::int64_t>(first().memory().available() / 8, 1), bytes);
    return run_in_batches(devices_, step, frame, operands, std::max({count, fitting, std::int64_t{2}}));
  }

  Value join(const Value& value, const Type& type) override {
    return map_vectors(value, type, [&](const ir::Vector& vector, const Type& element) {
      if (vector.chunks().size() == 1) return loaded(vector, host().memory, host().executor);
      return (is_on_gpu(vector) ? first() : cpu_).join(vector, Type::vector(element)).vector();
    });
  }

  [[nodiscard]] std::int64_t partition_bits() const override { return DeviceBackend::kPartitionBits; }
  ir::Vector hash_table(const ir::Vector& keys, const Type& key) override {
    return first().hash_table(keys, key);
  }

 private:
  // If it throws, the next run tries again.
  void open() {
    const std::lock_guard lock(mutex_);
    if (!devices_.empty()) return;
    const std::vector<const Gpu*> gpus = Gpu::open(options_);
    const Nvrtc& compiler = compiler_.emplace(options_, gpus[0]->cuda_version());
    for (const Gpu* gpu : gpus)
      devices_.push_back(std::make_unique<DeviceBackend>(*gpu, compiler, memory_limit_, cpu_));
  }

  [[nodiscard]] DeviceBackend& first() const { return *devices_[0]; }

  static void refuse_obstacle(const compiler::Step& step) {
    const auto* task = std::get_if<TaskStep>(&step.action);
    const auto* loop = std::get_if<LoopStep>(&step.action);
    if (const auto obstacle = task != nullptr   ? gpu_obstacle(*task)
                              : loop != nullptr ? gpu_obstacle(*loop)
                                                : std::nullopt) {
      throw Error(ErrorCode::unsupported, "cuda",
                  "a GPU cannot run " + *obstacle +
                      ", which calls the host\n  hint: with the device auto, the CPU runs that step");
    }
  }

  template <class Step>
  Frame on_cpu(const Step& step, const Frame& frame) {
    Frame near{frame.executable, {}};
    for (const ir::Expr& variable : free_variables(ir::tuple(operands(step))))
      near.set(variable, download(host(), frame.values.at(variable), variable.type()));
    return near;
  }

  // The copies that earlier steps have left may be what leaves it no room.
  template <class Step>
  Value run_whole(const Step& step, Frame& frame) {
    const bool had_copies = !frame.copies.empty();
    try {
      return first().run_step(step, frame);
    } catch (const Error& error) {
      if (!is_out_of_memory(error) || !had_copies) throw;
    }
    frame.copies.clear();
    return first().run_step(step, frame);
  }

  // Rows that are on a GPU stay there. Others are worth batches if there is copying to overlap, or work to
  // share.
  [[nodiscard]] std::int64_t batches_wanted(const LoopStep& step, const Frame& frame,
                                            const LoopOperands& operands, std::int64_t bytes) const {
    const auto is_copied = [&](const ir::Expr& input) { return frame.copies.contains(input); };
    if (std::ranges::any_of(step.loop.inputs, is_copied) || std::ranges::any_of(operands.inputs, is_on_gpu) ||
        (operands.inputs.empty() && std::ranges::any_of(operands.captures, is_on_gpu)))
      return 1;
    const std::int64_t overlapped = operands.inputs.empty() ? 0 : bytes / kBatchBytes;
    const std::int64_t devices = std::ssize(devices_);
    if (overlapped >= kFewestOverlapped) return runs_of(devices, overlapped) * devices;
    const Workload workload(operands.inputs, operands.length, traits(step.loop.body.body).has_loop);
    return std::clamp<std::int64_t>(
        workload.total() / host().executor.grain(kBlocksPerDevice * workload.grain()), 1, devices);
  }

  GpuOptions options_;
  std::int64_t memory_limit_;
  bool may_use_cpu_;
  Backend& cpu_;
  std::mutex mutex_;  ///< Guards the opening of those below.
  std::optional<Nvrtc> compiler_;
  std::vector<std::unique_ptr<DeviceBackend>> devices_;
};

}  // namespace

std::optional<std::string> why_unusable(const GpuOptions& options) {
  try {
    for (const Gpu* gpu : Gpu::open(options)) {
      Nvrtc(options, gpu->cuda_version()).expect_support(gpu->architecture());
      // A GPU that is full, or that another process has to itself, gives no context.
      static_cast<void>(DeviceMemory(*gpu, 0).available());
    }
    return std::nullopt;
  } catch (const Error& error) {
    const std::string message = error.what() + error.operation().size() + 2;
    return message.substr(0, message.find('\n'));
  }
}

std::unique_ptr<Backend> make_backend(const Options& options, Backend& cpu) {
  return std::make_unique<CudaBackend>(options, cpu);
}

}  // namespace spotweld::runtime::cuda

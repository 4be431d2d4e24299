#include "runtime/cpu/cpu_backend.h"

#include <bit>

#include "compiler/lowering/partitioned_scatter.h"
#include "runtime/cpu/index_tables.h"
#include "runtime/cpu/loop_run.h"

namespace spotweld::runtime::cpu {
namespace {

using compiler::LoopStep;
using compiler::kernel::Sweep;
using ir::Value;

class CpuBackend : public Backend {
 public:
  CpuBackend(KernelCache& kernels, const Host& host)
      : Backend(host, compiler::Machine::cpu), kernels_(kernels) {}

  [[nodiscard]] std::int64_t partition_bits() const override {
    return std::countr_zero(
        std::bit_floor<std::uint64_t>(host().executor.grain(1 << compiler::kPartitionBits)));
  }

  ir::Vector hash_table(const ir::Vector& keys, const Type& key) override {
    return make_hash_table(*this, keys, key, false).value();
  }

  ir::Vector direct_table(const ir::Vector& keys, const Type& key, KeyRange range) override {
    return make_direct_table(*this, keys, key, range).value();
  }

  Frame start(const Executable& executable, std::span<const Value> arguments) override {
    promote_kernels(executable, host().executor);
    return Backend::start(executable, arguments);
  }

  Value run_step(const LoopStep& step, Frame& frame) override {
    return run_rows(step, frame, {0, frame.length_of(step)});
  }

  Value run_rows(const LoopStep& step, Frame& frame, Rows rows) override {
    return run_loop(*this, kernels_, step, frame, rows);
  }

  Value run_step(const compiler::TaskStep& step, Frame& frame) override {
    const auto captured = std::make_shared<const Captured>(step.captures, frame, *this);
    const auto launch = [&](Sweep which) {
      Task task(host().memory, frame.watch);
      CompiledKernel::Words words;
      const CompiledKernel& kernel = kernels_.get(frame, step, which, captured->arguments.layout);
      // What the task did not allocate is a view of what it captured.
      const auto owner_of = [&](const std::byte* address) -> std::shared_ptr<const void> {
        if (Bytes own = task.owner_of(address)) return own;
        return captured;
      };
      return OutputReader(kernel.call(captured->arguments, words, task, {.can_restart = true}), owner_of)
          .read(step.code.type());
    };
    return restarting([&] {
      return run_or_diagnose([&] { return launch(Sweep::build); }, [&] { launch(Sweep::diagnose); });
    });
  }

 private:
  KernelCache& kernels_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(KernelCache& kernels, const Host& host) {
  return std::make_unique<CpuBackend>(kernels, host);
}

}  // namespace spotweld::runtime::cpu

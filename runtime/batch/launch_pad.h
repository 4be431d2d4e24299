#pragma once

#include <array>
#include <optional>

#include "runtime/batch/batch_plans.h"
#include "runtime/cpu/kernel_cache.h"

namespace spotweld::runtime {

/// A batch, as its plans' encoding has it.
struct BatchData {
  std::span<const ir::Chunk> vectors;  ///< The tables, and then the columns.
  std::int64_t rows = 0;
  /// The rows that count, if not all do. Each is below `rows`.
  std::optional<std::span<const std::uint32_t>> selection;
};

/// One thread's means of calling a `BatchPlans`' kernels. It remembers each plan and kernel that it has used,
/// and keeps its memory, so a call that is like an earlier one takes no lock and allocates nothing.
class LaunchPad {
 public:
  using Sweep = compiler::kernel::Sweep;

  explicit LaunchPad(std::shared_ptr<const BatchPlans> plans);

  [[nodiscard]] const BatchPlans& plans() const { return *plans_; }
  [[nodiscard]] std::int64_t scratch_bytes() const { return task_.inner_bytes(); }
  const Executable& plan(BatchPlans::Use use);

  /// Has it wait for each kernel's machine code.
  void insist_on_machine_code() { insists_ = true; }

  /// Those of the next call. The functions below add to them.
  Arguments arguments;
  void begin_arguments();
  void add_constants() { arguments.append(plans_->constants()); }
  void add_vectors(std::span<const ir::Chunk> vectors);
  void add_selection(std::span<const std::uint32_t> rows);

  /// The kernel of one of a plan's steps for the arguments at hand.
  const cpu::CompiledKernel& kernel(const Executable& plan, std::size_t step, Sweep sweep);
  /// Gives its output, whose vectors are in `output` unless they are views of the arguments.
  const compiler::kernel::Word* call(const cpu::CompiledKernel& kernel, cpu::CompiledKernel::Words& words,
                                     cpu::Arena& output, const cpu::Outlook& outlook = {});
  /// Runs a task, and gives its result until the next.
  const ir::Chunk& run_task(const Executable& plan, std::size_t step, cpu::Arena& output);

 private:
  struct Known {
    const compiler::Step* step;
    Sweep sweep;
    compiler::kernel::Layout layout;
    const cpu::CompiledKernel* kernel;
  };

  std::shared_ptr<const BatchPlans> plans_;
  std::array<std::shared_ptr<const Executable>, 3> executables_;  ///< One for each use.
  std::vector<Known> kernels_;
  cpu::Task task_;
  cpu::CompiledKernel::Words words_;
  ir::Chunk result_;
  bool insists_ = false;
};

}  // namespace spotweld::runtime

#pragma once

#include <span>
#include <tuple>

#include "compiler/kernel/lower.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/plan.h"
#include "ir/interpreter.h"
#include "runtime/journal.h"
#include "runtime/once_map.h"
#include "runtime/profiler.h"

namespace spotweld::runtime {

/// A back end's form of one kernel.
struct LoadedKernel {
  LoadedKernel() = default;
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;
  virtual ~LoadedKernel() = default;
};

/// A planned program, and the kernels that its steps have needed so far. It belongs to one back end.
struct Executable {
  /// The step's address, and which of its kernels.
  using KernelKey = std::tuple<const void*, compiler::kernel::Sweep, compiler::kernel::Layout>;

  Executable(ir::Lambda optimized, compiler::Plan steps)
      : program(std::move(optimized)), plan(std::move(steps)) {}

  ir::Lambda program;
  compiler::Plan plan;
  mutable OnceMap<KernelKey, LoadedKernel> kernels;
};

/// One run of an executable.
struct Frame {
  const Executable& executable;
  ir::Environment values;
  Profiler* profiler = Profiler::current();  ///< Null unless the call is being measured.

  ir::Value evaluate(const ir::Expr& host) { return interpret(host, values); }
};

/// Plans programs and runs their steps. A device supplies the two kinds of step that run generated code. Any
/// thread may use it.
class Backend {
 public:
  explicit Backend(Journal& journal) : journal_(journal) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Optimises and plans a verified program, unless it has done so before. Compiles no kernel.
  std::shared_ptr<const Executable> prepare(const ir::Lambda& program, const compiler::PassSelection& passes);
  /// The result may be in chunks, and may be a view of the arguments.
  ir::Value run(const Executable& executable, std::span<const ir::Value> arguments);

  /// Runs one of the runtime's own small programs, as it is written. A serial one is a single task.
  ir::Value run_helper(const ir::Lambda& program, std::span<const ir::Value> arguments,
                       bool is_serial = false);

  /// While the guard that this gives lives, freed buffers are kept for reuse.
  [[nodiscard]] virtual std::shared_ptr<void> reuse_buffers() const = 0;
  /// 2 to this many elements are as much as one task should sort, hash or scatter at once. It does not depend
  /// on the threads.
  [[nodiscard]] virtual std::int64_t stretch_bits() const = 0;
  /// The slots of a dictionary whose distinct keys have these `hashes`, which are one packed chunk.
  virtual ir::Vector hash_table(const ir::Vector& hashes) = 0;

 protected:
  virtual ir::Value run(const compiler::TaskStep& step, Frame& frame) = 0;
  virtual ir::Value run(const compiler::LoopStep& step, Frame& frame) = 0;

 private:
  class StepRunner;

  std::shared_ptr<const Executable> prepare(const ir::Lambda& program, const compiler::PassSelection& passes,
                                            bool is_serial);
  ir::Value run(const compiler::Plan& plan, Frame& frame);

  Journal& journal_;
  OnceMap<std::tuple<std::string, compiler::PassSelection, bool>, Executable> executables_;
};

}  // namespace spotweld::runtime

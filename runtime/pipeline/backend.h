#pragma once

#include <atomic>
#include <set>
#include <span>
#include <tuple>

#include "compiler/kernel/lowering/lower.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/result_targets.h"
#include "ir/data/source.h"
#include "ir/interpreter/interpreter.h"
#include "ir/interpreter/watch.h"
#include "runtime/cache/code_folder.h"
#include "runtime/memory/destination.h"
#include "runtime/memory/memory.h"
#include "runtime/pipeline/profiler.h"
#include "runtime/pipeline/workload.h"
#include "runtime/system/executor.h"
#include "runtime/system/journal.h"
#include "runtime/system/once_map.h"

namespace spotweld::runtime {

/// A back end's form of one kernel.
struct LoadedKernel {
  LoadedKernel() = default;
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;
  virtual ~LoadedKernel() = default;

  /// About how much memory it holds, with its code.
  [[nodiscard]] virtual std::int64_t bytes() const = 0;
};

/// A planned program, and the kernels that its steps have needed so far. It belongs to one back end.
struct Executable {
  /// The step's address, and which of its kernels.
  using KernelKey = std::tuple<const void*, compiler::kernel::Sweep, compiler::kernel::Layout>;

  Executable(ir::Lambda optimized, compiler::Plan steps)
      : program(std::move(optimized)),
        plan(std::move(steps)),
        result_targets(compiler::result_targets(plan)) {}

  /// One of its kernels, which `make` gives if it is new. It lasts as long as the executable.
  template <class Kernel, class Make>
  [[nodiscard]] const Kernel& kernel(const KernelKey& key, Profiler* profiler, const ir::Watch* watch,
                                     const Make& make) const {
    const Profiler::Compiling compiling(profiler != nullptr && !kernels.is_made(key) ? profiler : nullptr);
    return static_cast<const Kernel&>(*kernels.get(
        key,
        [&] {
          std::shared_ptr<const LoadedKernel> made = make();
          bytes += made->bytes();
          return made;
        },
        watch));
  }

  ir::Lambda program;
  compiler::Plan plan;
  std::set<const compiler::Target*> result_targets;
  mutable OnceMap<KernelKey, LoadedKernel> kernels;
  /// About how much memory it holds. Code that it shares with others counts for each.
  mutable std::atomic<std::int64_t> bytes = 0;
  /// Whether any of its kernels may yet move to a faster tier.
  mutable std::atomic<bool> may_be_promoted = false;
};

/// A program that a lazy graph was bound to. It serves every graph with the same key.
struct BoundProgram {
  ir::Lambda program;
  std::string key;
  std::int64_t bytes = 0;  ///< About how much memory it holds, with the graph's key.
};

/// The integers from `low` on that a direct table covers.
struct KeyRange {
  std::int64_t low = 0;
  std::int64_t size = 0;
};

/// One run of an executable.
struct Frame {
  const Executable& executable;
  ir::Environment values;
  ir::Environment copies;                    ///< Of those values that a GPU has needed, in its memory.
  Profiler* profiler = Profiler::current();  ///< Null unless the call is being measured.
  ir::Watch* watch = ir::Watch::current();
  Destinations destinations;
  Spilling result_spilling = Spilling::if_short;
  /// If a loop reads its index, and its inputs are reordered, a source that moves each row to that index.
  std::shared_ptr<const ir::Source> order;

  ir::Value evaluate(const ir::Expr& host) { return interpret(host, values); }
  void set(const ir::Expr& variable, ir::Value value);
  void erase(const ir::Expr& variable);
  [[nodiscard]] Destination destination_of(const compiler::Target& target) const;
  /// How many iterations the loop has.
  std::int64_t length_of(const compiler::LoopStep& step);
  /// The loop's inputs, but for its ranges.
  [[nodiscard]] std::vector<ir::Vector> stored_inputs(const compiler::LoopStep& step) const;

  template <class Kernel, class Make>
  [[nodiscard]] const Kernel& kernel(const Executable::KernelKey& key, const Make& make) const {
    return executable.kernel<Kernel>(key, profiler, watch, make);
  }
};

/// Where a run leaves its result.
enum class Delivery : std::uint8_t {
  host,
  device,   ///< In the memory of the device that ran it, if it fits there.
  working,  ///< The same, but on disk if the host's memory is short. It is for a later run to read.
  view,     ///< On the host, but not fit to hand out: it may be in chunks, in the inputs or in sources.
};

inline Spilling spilling_of(Delivery delivery) {
  return delivery == Delivery::working || delivery == Delivery::view ? Spilling::if_short : Spilling::never;
}

/// What a context lends its back ends. All of it outlives them.
struct Host {
  Executor& executor;
  const Memory& memory;
  Journal& journal;
  const CodeFolder& code_folder;
  std::int64_t cache_limit;  ///< For each back end's programs and executables.
};

/// Plans programs and runs their steps. A device supplies the two kinds of step that run generated code. Any
/// thread may use it.
class Backend {
 public:
  Backend(const Host& host, compiler::Machine machine) : host_(host), machine_(machine) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] const Host& host() const { return host_; }
  [[nodiscard]] compiler::Machine machine() const { return machine_; }

  /// Optimises and plans a verified program, unless it has done so before. Compiles no kernel.
  std::shared_ptr<const Executable> prepare(const ir::Lambda& program, const compiler::PassSelection& passes);
  std::shared_ptr<const Executable> prepare(const BoundProgram& bound, const compiler::PassSelection& passes);
  /// What `bind` gives, unless the program of a graph with that structure is cached.
  std::shared_ptr<const BoundProgram> program_of(const std::string& structure,
                                                 const std::function<ir::Lambda()>& bind);
  /// What `make` gives, unless an executable is cached under `key`.
  std::shared_ptr<const Executable> prepare(const std::string& key,
                                            const std::function<std::shared_ptr<const Executable>()>& make);
  /// Forgets the executables that were used longest ago, if the cache has outgrown its limit.
  void trim_cache();

  /// The result may be in chunks, and may be a view of the arguments.
  ir::Value run(const Executable& executable, std::span<const ir::Value> arguments,
                const Destination& destination = {});
  /// The frame in which to run the executable's steps.
  virtual Frame start(const Executable& executable, std::span<const ir::Value> arguments);
  void run_steps(std::span<const compiler::Step> steps, Frame& frame);
  /// Reads those of a loop's inputs whole, or to disk, whose blocks are larger than `most_bytes`.
  void load_long_blocks(const compiler::LoopStep& step, Frame& frame, std::int64_t most_bytes) const;
  /// What `run` gave, fit to hand out.
  virtual ir::Value deliver(const ir::Value& value, const Type& type, Delivery delivery);

  /// Runs one of the runtime's own small programs, as it is written. A serial one is a single task.
  ir::Value run_helper(const ir::Lambda& program, std::span<const ir::Value> arguments,
                       Spilling spilling = Spilling::if_short);
  ir::Value run_serial_helper(const ir::Lambda& program, std::span<const ir::Value> arguments);

  virtual ir::Value run_step(const compiler::TaskStep& step, Frame& frame) = 0;
  virtual ir::Value run_step(const compiler::LoopStep& step, Frame& frame) = 0;
  /// The outputs of some of the rows of a loop that splits by rows.
  virtual ir::Value run_rows(const compiler::LoopStep& step, Frame& frame, Rows rows) = 0;

  /// `value` with each of its vectors in one chunk and in no source, as random access needs.
  virtual ir::Value join(const ir::Value& value, const Type& type);
  /// 2 to this many elements are as much as one task should sort, hash or scatter at once. It does not depend
  /// on the threads.
  [[nodiscard]] virtual std::int64_t partition_bits() const = 0;
  /// The slots of a dictionary with these distinct keys.
  virtual ir::Vector hash_table(const ir::Vector& keys, const Type& key) = 0;
  /// Likewise its direct table. By default, generated code scatters to it.
  virtual ir::Vector direct_table(const ir::Vector& keys, const Type& key, KeyRange range);

 private:
  class StepRunner;

  std::shared_ptr<const Executable> prepare(const ir::Lambda& program, const std::string& key,
                                            const compiler::PassSelection& passes, bool is_serial);
  ir::Value run_plan(const compiler::Plan& plan, Frame& frame);

  Host host_;
  compiler::Machine machine_;
  OnceMap<std::string, BoundProgram> programs_;
  OnceMap<std::string, Executable> executables_;
  std::atomic<std::int64_t> cached_bytes_ = 0;
};

}  // namespace spotweld::runtime

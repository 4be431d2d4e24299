#pragma once

#include <map>
#include <span>

#include <spotweld/options.h>

#include "ir/graph/bind.h"
#include "runtime/pipeline/backend.h"
#include "runtime/pipeline/writer_sink.h"
#include "runtime/system/executor.h"

namespace spotweld::runtime {
namespace cpu {
class KernelCache;
}

/// A program that is ready to run on one engine.
struct Prepared {
  ir::Lambda program;
  Backend* backend = nullptr;  ///< Null for the interpreter, as is the next.
  std::shared_ptr<const Executable> executable;
  std::vector<std::string> column_names;  ///< For a profile: that of each input of a graph, or an empty one.
};

/// Where a run is to leave its result.
struct Delivering {
  Delivering(Delivery place = Delivery::host, Destination memory = {})  // NOLINT(google-explicit-constructor)
      : delivery(place), destination{memory.columns, memory.capacity, spilling_of(place)} {}

  Delivery delivery;
  Destination destination;    ///< Only the CPU's back end uses it.
  bool keeps_chunks = false;  ///< Whether a new vector may stay in the chunks in which it was made.
};

/// What a context is: options, a back end, and its caches. Any thread may use it.
class Engine {
 public:
  /// Throws if the options are not valid. An `executor` takes the place of `options.threads`.
  explicit Engine(Options options, std::unique_ptr<Executor> executor = nullptr);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Statistics statistics() const;
  /// Runs tasks on the engine's threads, for as long as it lives.
  [[nodiscard]] ir::RunTasks tasks() const { return tasks_on(*executor_); }

  [[nodiscard]] const Memory& memory() const { return memory_; }
  /// Whatever the device, except that for the interpreter it throws.
  [[nodiscard]] Backend& cpu() const;
  [[nodiscard]] cpu::KernelCache& cpu_kernels() const { return *cpu_kernels_; }

  /// `program` must be verified.
  Prepared prepare(const ir::Lambda& program) { return prepare(program, options_.passes); }
  Prepared prepare(const ir::Lambda& program, const compiler::PassSelection& passes) {
    return prepare(program, passes, backend_);
  }
  /// For the CPU after all, if only that can read the graph's data.
  Prepared prepare(const ir::BoundGraph& graph, const compiler::PassSelection& passes);
  /// The arguments must have the parameters' types. The result owns its memory.
  ir::Value run(const Prepared& prepared, std::span<const ir::Value> arguments);
  /// The same, as the last two phases of the call that `profiler` measures.
  ir::Value run(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                const Delivering& delivering = {});
  /// Binds, prepares and runs a lazy graph, in stages if it is very deep. `passes` take the place of those in
  /// the options.
  ir::Value evaluate(const ir::Expr& graph, const compiler::PassSelection& passes = {},
                     Profile* profile = nullptr, const Delivering& delivering = {});
  /// The same for a graph that gives a vector, which goes to `writer`.
  void evaluate_in_parts(const ir::Expr& graph, const PartWriter& writer);

  /// Kernels are shown as they would be for packed inputs with 32-bit offsets.
  [[nodiscard]] std::string explain(const ir::Lambda& program, Stage stage) const;

 private:
  /// The deferred inputs of one evaluation, each held so that its address stays its own, and what they have
  /// given.
  using Resolved = std::map<const ir::DeferredInput*, std::pair<ir::Value, ir::Value>>;

  /// A graph, or one stage of it, that is ready to run.
  struct Call {
    Prepared prepared;
    std::vector<ir::Value> inputs;
  };

  [[nodiscard]] Backend* backend_for(std::span<const ir::Value> inputs) const;
  Prepared prepare(const ir::Lambda& program, const compiler::PassSelection& passes, Backend* backend);
  Call call_of(const ir::Expr& graph, const ir::Computed& computed, const compiler::PassSelection& passes,
               Profiler& profiler);
  /// Runs the stages that come before the graph's last one, if it has any.
  Call last_call(const ir::Expr& graph, const compiler::PassSelection& passes, Profiler& profiler,
                 Resolved& resolved);
  ir::Value evaluate(const ir::Expr& graph, const compiler::PassSelection& passes, Profiler& profiler,
                     const Delivering& delivering, Resolved& resolved);
  /// Runs the last program of a call, and completes its profile.
  ir::Value finish(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                   const Delivering& delivering, Resolved& resolved);
  ir::Value execute(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                    const Delivering& delivering, Resolved& resolved);
  /// The arguments as the back end can take them. They are held in `made` if they are not the given ones.
  std::span<const ir::Value> ready(const Prepared& prepared, std::span<const ir::Value> arguments,
                                   Resolved& resolved, std::vector<ir::Value>& made);
  ir::Value resolve(const ir::Value& input, Resolved& resolved);

  Options options_;
  Journal journal_;
  Memory memory_;
  std::unique_ptr<Executor> executor_;
  CodeFolder code_folder_;
  Host host_;
  std::unique_ptr<cpu::KernelCache> cpu_kernels_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> gpus_;
  Backend* backend_ = nullptr;             ///< One of those, or null for the interpreter.
  std::optional<std::string> why_no_gpu_;  ///< If `Device::automatic` has found none.
};

}  // namespace spotweld::runtime

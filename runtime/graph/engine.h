#pragma once

#include <map>
#include <span>

#include <spotweld/options.h>

#include "runtime/backend.h"
#include "runtime/executor.h"
#include "runtime/parts.h"

namespace spotweld::runtime {

/// A program that is ready to run on one engine.
struct Prepared {
  ir::Lambda program;
  std::shared_ptr<const Executable> executable;  ///< Null for the interpreter.
};

/// What a context is: options, a back end, and its caches. Any thread may use it.
class Engine {
 public:
  /// Throws if the options are not valid. An `executor` takes the place of `options.threads`.
  explicit Engine(Options options, std::unique_ptr<Executor> executor = nullptr);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Statistics statistics() const { return journal_.statistics(); }
  /// Runs tasks on the engine's threads, for as long as it lives.
  [[nodiscard]] ir::RunTasks tasks() const { return tasks_on(*executor_); }

  /// `program` must be verified.
  Prepared prepare(const ir::Lambda& program) { return prepare(program, options_.passes); }
  /// The arguments must have the parameters' types. The result owns its memory.
  ir::Value run(const Prepared& prepared, std::span<const ir::Value> arguments);
  /// The same, as the last two phases of the call that `profiler` measures.
  ir::Value run(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                Delivery delivery = Delivery::host);
  /// Binds, prepares and runs a lazy graph. `passes` take the place of those in the options.
  ir::Value evaluate(const ir::Expr& graph, const compiler::PassSelection& passes = {},
                     Profile* profile = nullptr, Delivery delivery = Delivery::host);
  /// The same for a graph that gives a vector, which goes to `sink`.
  void evaluate_in_parts(const ir::Expr& graph, const PartSink& sink);

  /// Kernels are shown as they would be for packed inputs with 32-bit offsets.
  [[nodiscard]] std::string explain(const ir::Lambda& program, Stage stage) const;

 private:
  /// The promises of one evaluation, each held so that its address stays its own, and what they have given.
  using Kept = std::map<const ir::Promise*, std::pair<ir::Value, ir::Value>>;

  Prepared prepare(const ir::Lambda& program, const compiler::PassSelection& passes);
  ir::Value run(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                Delivery delivery, Kept& kept);
  /// The arguments as the back end can take them. They are held in `made` if they are not the given ones.
  std::span<const ir::Value> ready(const ir::Lambda& program, std::span<const ir::Value> arguments,
                                   Kept& kept, std::vector<ir::Value>& made);
  ir::Value keep(const ir::Value& promise, Kept& kept);

  Options options_;
  Journal journal_;
  Memory memory_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> gpus_;
  Backend* backend_ = nullptr;             ///< One of those, or null for the interpreter.
  std::optional<std::string> why_no_gpu_;  ///< If `Device::automatic` has found none.
};

}  // namespace spotweld::runtime

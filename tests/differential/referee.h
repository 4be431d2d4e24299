#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/core/traverse.h"
#include "runtime/engine/engine.h"
#include "tests/differential/oracle.h"

namespace spotweld::testing {

/// Stands for a number of threads: the blocks run one by one, in a random order.
inline constexpr int kShuffled = 0;

/// The ways in which one sample is run, besides plainly in the interpreter.
struct Setup {
  /// Whether to interpret the program as it parses from its own text.
  bool reparses = false;
  std::vector<std::string> passes;
  /// Whether to interpret what the passes give.
  bool interprets = false;
  int vector_bits = 256;
  /// The compiled program runs once with each. Above 1, blocks are tiny, so that all threads have work.
  std::vector<int> threads;
  /// Whether it runs on GPUs. Then anything but one thread means tiny tasks, shared out among all the GPUs.
  bool is_on_gpu = false;
  /// Unless 0, it runs from stores, with half of this limit already in use, so that all that can spill does.
  std::int64_t memory_limit = 0;
  /// Shuffles the blocks.
  std::uint64_t seed = 0;
};

Setup random_setup(std::uint64_t seed);
/// With the same passes.
Setup random_gpu_setup(std::uint64_t seed);
Setup random_spilling_setup(std::uint64_t seed);
std::string describe(const Setup& setup);

struct Verdict {
  bool program_fails = false;  ///< In the interpreter.
  std::optional<Objection> objection;
};

/// Runs samples, and holds what they give against the oracle. It keeps kernels for a while, since programs
/// share the runtime's own.
class Referee {
 public:
  /// `extra_pass` joins the pipeline.
  explicit Referee(ir::Rewrite extra_pass = std::identity()) : extra_pass_(std::move(extra_pass)) {}
  Referee(const Referee&) = delete;
  Referee& operator=(const Referee&) = delete;

  /// `sample` must be verified and affordable.
  Verdict judge(const Sample& sample, const Setup& setup);
  /// Since it last dropped its kernels.
  [[nodiscard]] std::int64_t gpu_launches() const;
  /// How many runs under a memory limit have spilled, and how many have not fitted it.
  [[nodiscard]] std::int64_t spilling_runs() const { return spilling_runs_; }
  [[nodiscard]] std::int64_t unfit_runs() const { return unfit_runs_; }

 private:
  class ChosenExecutor;

  std::optional<Objection> objection(const Sample& sample, const Setup& setup, const Oracle& oracle);
  ir::Value run_compiled(const Sample& optimized, const Setup& setup, int threads, Tier tier);

  ir::Rewrite extra_pass_;
  std::map<int, std::unique_ptr<runtime::Executor>> executors_;  ///< By threads.
  int threads_ = 1;                                              ///< Those of the run at hand.
  /// By the memory limit and the vector bits, or 0 for GPUs, and by the tier.
  std::map<std::pair<std::int64_t, Tier>, std::unique_ptr<runtime::Engine>> engines_;
  std::int64_t spilling_runs_ = 0;
  std::int64_t unfit_runs_ = 0;
};

}  // namespace spotweld::testing

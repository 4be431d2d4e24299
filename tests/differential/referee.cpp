#include "tests/differential/referee.h"

#include <fmt/format.h>

#include "compiler/passes/pipeline.h"
#include "ir/interpreter/foreign.h"
#include "tests/differential/chance.h"
#include "tests/differential/host_functions.h"
#include "tests/differential/stores.h"
#include "tests/support/gpu.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

constexpr std::int64_t kMostKernels = 3000;

// The parser folds casts of literals and the like, so only what it gives must come back exactly.
std::optional<Objection> objection_to_text(const Sample& sample, const Outcome& expected) {
  std::optional<Objection> changed;
  const Outcome actual = attempt(
      [&] {
        const ir::Lambda parsed = ir::parse(to_text(sample.program));
        const ir::Lambda again = ir::parse(to_text(parsed));
        if (!equivalent(parsed, again))
          changed = {"printing and parsing give the same program", to_text(again)};
        return interpret(link(parsed, host_functions()), sample.arguments);
      },
      sample.program.body.type());
  return actual.text == expected.text ? changed : Objection{"printing and parsing keep meaning", actual.text};
}

}  // namespace

Setup random_setup(std::uint64_t seed) {
  Chance chance(~seed);
  Setup setup{.reparses = true,
              .passes = compiler::pass_names(),
              .interprets = true,
              .vector_bits = chance.pick<int>({128, 256, 256, 512}),
              .threads = {kShuffled, 1, chance.one_in(2) ? 2 : 7},
              .seed = seed};
  // All of the passes, none, about half, or nearly all.
  const int dropped_one_in = chance.pick<int>({0, 0, 0, 0, 1, 2, 6, 6});
  std::erase_if(setup.passes,
                [&](const std::string&) { return dropped_one_in > 0 && chance.one_in(dropped_one_in); });
  return setup;
}

Setup random_gpu_setup(std::uint64_t seed) {
  return {.passes = random_setup(seed).passes, .threads = {kShuffled, 1}, .is_on_gpu = true, .seed = seed};
}

Setup random_spilling_setup(std::uint64_t seed) {
  return {.passes = random_setup(seed).passes,
          .threads = {kShuffled, 1, 2},
          .memory_limit = seed % 2 == 0 ? 24 << 10 : 64 << 10,
          .seed = seed};
}

std::string describe(const Setup& setup) {
  std::string text = fmt::format("passes [{}]", fmt::join(setup.passes, ","));
  if (setup.reparses) text += "; printed and parsed";
  if (setup.interprets) text += "; interpreted after the passes";
  if (setup.memory_limit != 0) text += fmt::format("; from stores, within {} bytes", setup.memory_limit);
  for (const int threads : setup.threads) {
    text +=
        fmt::format("; {}, {}", setup.is_on_gpu ? "GPUs" : fmt::format("{} vector bits", setup.vector_bits),
                    threads == kShuffled ? "tiny blocks shuffled"
                    : threads == 1       ? "1 thread"
                                         : fmt::format("tiny blocks on {} threads", threads));
  }
  return text;
}

/// Lets one engine, and so one set of kernels, serve every number of threads.
class Referee::ChosenExecutor : public runtime::Executor {
 public:
  explicit ChosenExecutor(Referee& referee) : referee_(referee) {}

  [[nodiscard]] int threads() const override { return chosen().threads(); }
  [[nodiscard]] std::int64_t grain(std::int64_t usual) const override {
    return referee_.threads_ == 1 ? usual : referee_.executors_.at(kShuffled)->grain(usual);
  }
  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    chosen().run(count, task);
  }

 private:
  [[nodiscard]] Executor& chosen() const { return *referee_.executors_.at(referee_.threads_); }

  Referee& referee_;
};

Verdict Referee::judge(const Sample& sample, const Setup& setup) {
  const Oracle oracle(sample);
  return {oracle.expected().error.has_value(), objection(sample, setup, oracle)};
}

std::optional<Objection> Referee::objection(const Sample& sample, const Setup& setup, const Oracle& oracle) {
  if (setup.reparses) {
    if (auto found = objection_to_text(sample, oracle.expected())) return found;
  }
  Sample optimized = sample;
  try {
    optimized.program = compiler::optimize(link(sample.program, host_functions()), setup.passes, extra_pass_);
  } catch (const Error& error) {
    return Objection{"the passes take any well-typed program", error.what()};
  }
  const auto outcome = [&](const std::function<ir::Value()>& run) {
    return attempt(run, sample.program.body.type());
  };
  const auto examine = [&](const Outcome& actual) {
    const bool is_unfit =
        setup.memory_limit != 0 && actual.error && actual.error->code() == ErrorCode::out_of_memory;
    unfit_runs_ += is_unfit ? 1 : 0;
    return is_unfit ? std::nullopt : oracle.objection(actual, !setup.passes.empty());
  };
  // This comes first, since compiled code would crash or hang on what it catches.
  std::optional<Objection> found;
  if (setup.interprets) found = examine(outcome([&] { return run_optimized(optimized); }));
  for (const int threads : setup.threads) {
    if (found) break;
    const auto in_tier = [&](Tier tier) {
      return outcome([&] { return run_compiled(optimized, setup, threads, tier); });
    };
    const Outcome compiled = in_tier(Tier::optimized);
    found = examine(compiled);
    if (found || setup.is_on_gpu || setup.memory_limit != 0) continue;
    if (const Outcome quick = in_tier(Tier::quick); quick.text != compiled.text)
      found = {"bytecode gives the bits that machine code does", quick.text};
    if (const Outcome scalar = in_tier(Tier::baseline); scalar.text != compiled.text)
      found = {"scalar code gives the bits that vector code does", scalar.text};
  }
  return found;
}

std::int64_t Referee::gpu_launches() const {
  const auto engine = engines_.find({0, Tier::optimized});
  return engine == engines_.end() ? 0 : engine->second->statistics().gpu_launches;
}

ir::Value Referee::run_compiled(const Sample& optimized, const Setup& setup, int threads, Tier tier) {
  executors_[kShuffled] = shuffling_executor(setup.seed);
  if (!executors_.contains(threads)) executors_[threads] = runtime::make_executor(threads);
  threads_ = threads;
  std::unique_ptr<runtime::Engine>& engine =
      engines_[{setup.is_on_gpu ? 0 : setup.memory_limit + setup.vector_bits, tier}];
  if (engine == nullptr || engine->statistics().kernels_compiled > kMostKernels) {
    const Options options{.device = setup.is_on_gpu ? Device::automatic : Device::cpu,
                          .memory_limit = setup.memory_limit,
                          .passes = std::vector<std::string>(),
                          .vector_bits = setup.vector_bits,
                          .functions = host_functions(),
                          .gpu = setup.is_on_gpu ? test_gpu(kAllGpus) : GpuOptions(),
                          .tier = tier};
    engine = std::make_unique<runtime::Engine>(options, std::make_unique<ChosenExecutor>(*this));
  }
  if (setup.memory_limit == 0) return engine->run(engine->prepare(optimized.program), optimized.arguments);
  const std::vector<ir::Value> arguments = stored_arguments(optimized, engine->memory(), setup.seed);
  const runtime::Bytes ballast = engine->memory().allocate(setup.memory_limit / 2, 1);
  const std::int64_t spilled = engine->statistics().bytes_spilled;
  ir::Value result = engine->run(engine->prepare(optimized.program), arguments);
  spilling_runs_ += engine->statistics().bytes_spilled > spilled ? 1 : 0;
  return result;
}

}  // namespace spotweld::testing

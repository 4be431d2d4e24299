#include "runtime/cpu/cpu_backend.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <set>
#include <thread>

#include "compiler/lowering/stretches.h"
#include "ir/ops/sequences.h"
#include "runtime/cpu/collectors.h"
#include "runtime/cpu/hash_table.h"
#include "runtime/sources/cuts.h"
#include "runtime/sources/feed.h"
#include "runtime/sources/loading.h"
#include "runtime/workload.h"

namespace spotweld::runtime::cpu {
namespace {

using compiler::LoopStep;
using compiler::kernel::Sweep;
using ir::Value;

// Sources with fewer blocks than this would leave threads idle, so if they are small, they are read
// beforehand.
constexpr std::size_t kFewestFedTasks = 8;
constexpr std::int64_t kMostLoadedBytes = std::int64_t{64} << 20;
// A kernel asks whether to stop only in its inner loops, so the host does so between pieces.
constexpr std::int64_t kLongestPiece = 1 << 22;

/// The values that a step captures, held for as long as it runs, and their words.
struct Captured {
  std::vector<Value> values;
  Arguments arguments;

  Captured(const compiler::Captures& captures, Frame& frame, Backend& backend) {
    for (std::size_t i = 0; i < captures.values.size(); ++i) {
      const ir::Expr& variable = captures.values[i];
      const Type& type = captures.variables[i].type();
      // Written back, so that a chunked vector is copied once however many steps look into it.
      Value& value = frame.values.at(variable);
      value = backend.join(value, type);
      arguments.add(values.emplace_back(value), type);
    }
  }
};

/// One run of a parallel loop, or of some of its rows.
class LoopRun {
 public:
  LoopRun(const LoopStep& step, Frame& frame, Rows rows, const Resources& resources, KernelCache& kernels,
          Journal& journal)
      : step_(step),
        frame_(frame),
        resources_(resources),
        kernels_(kernels),
        journal_(journal),
        captured_(step.captures, frame, resources.backend),
        first_row_(rows.first),
        inputs_(frame.stored_inputs(step)) {
    const std::int64_t length = rows.size();
    for (ir::Vector& input : inputs_) {
      if (input.length() != length) input = input.slice(rows.first, length);
    }
    const Workload workload(inputs_, length, traits(step.loop.body.body).has_loop);
    std::int64_t most_blocks = length;
    for (const compiler::Target& target : step.targets) {
      const auto given = frame.destinations.find(&target);
      collectors_.push_back(
          make_collector(target, target.operand ? frame.evaluate(*target.operand) : Value(), resources,
                         given == frame.destinations.end() ? Destination() : given->second));
      if (step.targets.size() == 1 && !traits(step.loop.body.body).has_loop)
        building_ = collectors_[0]->choose_sweep(workload.total());
      most_blocks = std::min(most_blocks, collectors_.back()->most_blocks(workload.total()));
    }
    starts_ = workload.split(resources.executor.grain(workload.grain()), most_blocks);
    if (has_source(inputs_)) fit_to_sources();
  }

  Value run() {
    for (const auto& collector : collectors_) collector->begin(starts_);
    if (step_.is_replayed()) collectors_[0]->counted(checked_sweep(Sweep::count)[0]);
    std::vector<Collector::Outputs> outputs = checked_sweep(building_);
    Value::Fields results;
    for (std::size_t i = 0; i < collectors_.size(); ++i)
      results.push_back(collectors_[i]->finish(std::move(outputs[i])));
    return results;
  }

 private:
  void fit_to_sources() {
    std::vector<std::int64_t> cuts = at_cuts(inputs_, starts_);
    const std::int64_t limit = resources_.memory.limit();
    const std::int64_t small = limit == 0 ? kMostLoadedBytes : std::min(limit / 4, kMostLoadedBytes);
    if (cuts.size() < std::min(starts_.size(), kFewestFedTasks + 1) &&
        bytes_of(Value::Fields(inputs_.begin(), inputs_.end())) <= small) {
      for (ir::Vector& input : inputs_) input = loaded(input, resources_.memory, resources_.executor);
      return;
    }
    starts_ = std::move(cuts);
    const bool has_idle_threads = std::ssize(starts_) <= resources_.executor.threads();
    reading_ = has_idle_threads ? tasks_on(resources_.executor) : ir::in_turn;
  }

  std::vector<Collector::Outputs> checked_sweep(Sweep which) {
    return run_or_diagnose([&] { return sweep(which); }, [&] { sweep(Sweep::diagnose); });
  }

  // Gives each target's outputs. Of the blocks that fail, the first one's failure is thrown.
  std::vector<Collector::Outputs> sweep(Sweep which) {
    const std::size_t blocks = starts_.size() - 1;
    std::vector<Collector::Outputs> outputs(collectors_.size(), Collector::Outputs(blocks));
    std::vector<std::exception_ptr> failures(blocks);
    std::vector<std::thread::id> threads(blocks, std::this_thread::get_id());
    std::atomic<std::size_t> failed = blocks;
    if (frame_.watch != nullptr) frame_.watch->begin_loop(starts_.back());
    resources_.executor.run(blocks, [&](std::size_t block) {
      if (block > failed) return;
      threads[block] = std::this_thread::get_id();
      try {
        run_block(which, block, outputs);
      } catch (...) {
        failures[block] = std::current_exception();
        failed = block;
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    journal_.loop_ran(static_cast<int>(std::set(threads.begin(), threads.end()).size()));
    return outputs;
  }

  // A block is consumed in pieces, within each of which every input is one chunk.
  void run_block(Sweep which, std::size_t block, std::vector<Collector::Outputs>& outputs) {
    Arguments shared = captured_.arguments;
    for (std::size_t i = 0; i < collectors_.size(); ++i) {
      const Collector& collector = *collectors_[i];
      const Value given =
          which == Sweep::diagnose ? ir::Scalar::of(collector.key_limit()) : collector.argument(which, block);
      shared.add(given, sink_argument(step_.targets[i], which));
    }
    Task task(resources_.memory, frame_.watch);
    CompiledKernel::Words words;
    const compiler::kernel::Word* output = nullptr;
    Arguments piece;
    compiler::kernel::Layout layout;
    const CompiledKernel* kernel = nullptr;
    std::vector<Feed> feeds;
    for (std::size_t i = 0; reading_ && i < inputs_.size(); ++i)
      feeds.emplace_back(inputs_[i], starts_[block + 1], resources_.memory, reading_);
    for (std::int64_t row = starts_[block]; kernel == nullptr || row < starts_[block + 1];) {
      piece = shared;
      const std::int64_t first = row;
      row = add_piece(piece, feeds, first, starts_[block + 1], kernel != nullptr);
      if (kernel == nullptr || piece.layout != layout)
        kernel = &kernels_.get(frame_.executable, frame_.profiler, step_, which, layout = piece.layout);
      poll(frame_.watch);
      output = kernel->call(piece, words, task);
      if (frame_.watch != nullptr) frame_.watch->advance(row - first);
    }
    OutputReader reader(output, [&](const std::byte* address) { return task.owner_of(address); });
    for (std::size_t i = 0; i < outputs.size(); ++i)
      outputs[i][block] = reader.read(sink_output(step_.targets[i], which));
  }

  // Gives the row after the piece.
  std::int64_t add_piece(Arguments& arguments, std::span<Feed> feeds, std::int64_t first, std::int64_t end,
                         bool resumes) const {
    end = first + std::min(end - first, kLongestPiece);
    for (const ir::Vector& input : inputs_) end = std::min(end, input.chunk_start(input.chunk_at(first) + 1));
    for (const Feed& feed : feeds) end = std::min(end, feed.piece_end(first));
    arguments.add(ir::Scalar::of(first_row_ + first));
    arguments.add(ir::Scalar::of(end - first));
    arguments.add(ir::Scalar::of(resumes));
    for (Feed& feed : feeds) arguments.add(feed.read(first, end), 0, end - first);
    for (const ir::Vector& input : std::span(inputs_).subspan(feeds.size())) {
      const std::size_t chunk = input.chunk_at(first);
      arguments.add(input.chunks()[chunk], first - input.chunk_start(chunk), end - first);
    }
    return end;
  }

  const LoopStep& step_;
  const Frame& frame_;
  Resources resources_;
  KernelCache& kernels_;
  Journal& journal_;
  Captured captured_;
  std::int64_t first_row_;
  std::vector<ir::Vector> inputs_;  ///< From that row on.
  ir::RunTasks reading_;            ///< How a task reads sources. Null if all inputs are in memory.
  std::vector<std::int64_t> starts_;
  Sweep building_ = Sweep::build;
  std::vector<std::unique_ptr<Collector>> collectors_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(KernelCache& kernels, const Host& host)
      : Backend(host, compiler::Machine::cpu), kernels_(kernels) {}

  [[nodiscard]] std::int64_t stretch_bits() const override {
    return std::countr_zero(
        std::bit_floor<std::uint64_t>(host().executor.grain(1 << compiler::kStretchBits)));
  }

  ir::Vector hash_table(const ir::Vector& keys, const Type& key) override {
    const ir::Expr all = ir::variable("keys", Type::vector(key));
    const Value hashes = run_helper({{all}, ir::ops::map(all, ir::hash)}, std::array{Value(keys)});
    return make_hash_table(hashes.vector(), host().memory, host().executor);
  }

  Value run_step(const LoopStep& step, Frame& frame) override {
    return run_rows(step, frame, {0, frame.evaluate(step.length).integer()});
  }

  Value run_rows(const LoopStep& step, Frame& frame, Rows rows) override {
    return LoopRun(step, frame, rows, {*this, host().memory, host().executor}, kernels_, host().journal)
        .run();
  }

  Value run_step(const compiler::TaskStep& step, Frame& frame) override {
    const auto captured = std::make_shared<const Captured>(step.captures, frame, *this);
    const auto launch = [&](Sweep which) {
      Task task(host().memory, frame.watch);
      CompiledKernel::Words words;
      const CompiledKernel& kernel =
          kernels_.get(frame.executable, frame.profiler, step, which, captured->arguments.layout);
      // What the task did not allocate is a view of what it captured.
      const auto owner_of = [&](const std::byte* address) -> std::shared_ptr<const void> {
        if (Bytes own = task.owner_of(address)) return own;
        return captured;
      };
      return OutputReader(kernel.call(captured->arguments, words, task), owner_of).read(step.code.type());
    };
    return run_or_diagnose([&] { return launch(Sweep::build); }, [&] { launch(Sweep::diagnose); });
  }

 private:
  KernelCache& kernels_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(KernelCache& kernels, const Host& host) {
  return std::make_unique<CpuBackend>(kernels, host);
}

}  // namespace spotweld::runtime::cpu

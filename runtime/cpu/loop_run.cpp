#include "runtime/cpu/loop_run.h"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "runtime/cpu/collectors.h"
#include "runtime/cpu/huge_rows.h"
#include "runtime/pipeline/workload.h"
#include "runtime/sources/cuts.h"
#include "runtime/sources/feed.h"
#include "runtime/sources/loading.h"

namespace spotweld::runtime::cpu {
namespace {

using compiler::LoopStep;
using compiler::kernel::Sweep;
using ir::Value;

// Sources with fewer blocks than this would leave threads idle, so if they are small, they are read
// beforehand.
constexpr std::size_t kFewestFedTasks = 8;
constexpr std::int64_t kMostLoadedBytes = std::int64_t{64} << 20;
// A kernel asks whether to stop only in its inner loops, so the host does so between morsels.
constexpr std::int64_t kLongestMorsel = 1 << 22;
// A row is huge if it has one part in so many of its loop's work, and enough for several tasks.
constexpr std::int64_t kHugeRowShare = 16;
constexpr std::int64_t kHugeRowTasks = 8;
constexpr std::int64_t kHugeRowGrain = 1 << 17;
constexpr std::size_t kUsualWords = 64;

/// One run of a parallel loop, or of some of its rows.
class LoopRun : Sweeper {
 public:
  LoopRun(const LoopStep& step, Frame& frame, Rows rows, Backend& backend, KernelCache& kernels)
      : step_(step),
        frame_(frame),
        resources_{backend, backend.host().memory, backend.host().executor, this},
        kernels_(kernels),
        captured_(step.captures, frame, backend),
        first_row_(rows.first),
        inputs_(inputs_of(step, frame, rows)),
        workload_(inputs_, rows.size(), traits(step.loop.body.body).has_loop) {
    std::int64_t most_blocks = rows.size();
    for (const compiler::Target& target : step.targets) {
      const auto given = frame.destinations.find(&target);
      collectors_.push_back(
          make_collector(target, target.operand ? frame.evaluate(*target.operand) : Value(), resources_,
                         given == frame.destinations.end() ? Destination() : given->second));
      if (step.targets.size() == 1)
        building_ = collectors_[0]->choose_sweep(workload_.total(), traits(step.loop.body.body).has_loop);
      most_blocks = std::min(most_blocks, collectors_.back()->most_blocks(workload_.total()));
    }
    starts_ = workload_.split(resources_.executor.grain(workload_.grain()), most_blocks);
    has_source(inputs_) ? fit_to_sources() : set_huge_rows_apart();
  }

  Value run() {
    for (const auto& collector : collectors_) collector->begin(starts_);
    if (step_.is_replayed()) collectors_[0]->counted(checked_sweep(Sweep::count)[0]);
    run_huge_rows();
    std::vector<Collector::Outputs> outputs = checked_sweep(building_);
    Value::Fields results;
    for (std::size_t i = 0; i < collectors_.size(); ++i)
      results.push_back(collectors_[i]->finish(std::move(outputs[i])));
    return results;
  }

 private:
  static std::vector<ir::Vector> inputs_of(const LoopStep& step, const Frame& frame, Rows rows) {
    std::vector<ir::Vector> inputs = frame.stored_inputs(step);
    for (ir::Vector& input : inputs) {
      if (input.length() != rows.size()) input = input.slice(rows.first, rows.size());
    }
    return inputs;
  }

  bool count_sample(double share) override {
    const auto rows = workload_.sample(share);
    if (!rows || has_source(inputs_)) return false;
    try {
      run_block(Sweep::count, 0, {rows->first, rows->second}, nullptr);
      return true;
    } catch (const Undiagnosed&) {
      return false;
    }
  }

  Value settle(const Value& argument) override {
    Arguments arguments;
    arguments.add(argument, sink_argument(step_.targets[0], Sweep::settle));
    Task task(resources_.memory, frame_.watch);
    CompiledKernel::Words words;
    const CompiledKernel& kernel =
        kernels_.get(frame_.executable, frame_.profiler, step_, Sweep::settle, arguments.layout);
    return OutputReader(kernel.call(arguments, words, task),
                        [&](const std::byte* address) { return task.owner_of(address); })
        .read(sink_output(step_.targets[0], Sweep::settle));
  }

  // Each becomes a block of its own.
  void set_huge_rows_apart() {
    const std::int64_t least = kHugeRowTasks * resources_.executor.grain(kHugeRowGrain);
    huge_rows_ = workload_.rows_with(std::max(workload_.total() / kHugeRowShare, least));
    if (huge_rows_.empty() || !can_split_rows(step_)) return huge_rows_.clear();
    std::set<std::int64_t> starts(starts_.begin(), starts_.end());
    for (const std::int64_t row : huge_rows_) starts.insert({row, row + 1});
    starts_.assign(starts.begin(), starts.end());
  }

  void run_huge_rows() {
    for (const std::int64_t row : huge_rows_) {
      const std::size_t block = std::ranges::lower_bound(starts_, row) - starts_.begin();
      std::vector<Value> arguments = captured_.values;
      arguments.emplace_back(ir::Scalar::of(first_row_ + row));
      for (const ir::Vector& input : inputs_) arguments.push_back(input.at(row));
      try {
        Value::Fields results = run_huge_row(resources_.backend, step_, arguments);
        for (std::size_t i = 0; i < results.size(); ++i)
          results[i] = collectors_[i]->adopt(block, results[i]);
        finished_.emplace(block, std::move(results));
      } catch (const Error& error) {
        // The kernel will run the row, and name the position in this loop.
        if (!ir::is_failure_of_program(error.code())) throw;
      }
    }
  }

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
    const auto run_one = [&](std::size_t block) {
      const auto known = finished_.find(block);
      if (known != finished_.end() && frame_.watch != nullptr) frame_.watch->advance(1);
      Value::Fields own = known != finished_.end()
                              ? known->second
                              : run_block(which, block, {starts_[block], starts_[block + 1]}, frame_.watch);
      for (std::size_t i = 0; i < own.size(); ++i)
        outputs[i][block] =
            which == building_ ? collectors_[i]->needed(std::move(own[i])) : std::move(own[i]);
    };
    if (frame_.watch != nullptr) frame_.watch->begin_loop(starts_.back());
    int threads = 1;
    if (blocks == 1) {
      run_one(0);
    } else {
      threads = run_all(blocks, run_one);
    }
    resources_.backend.host().journal.loop_ran(threads);
    return outputs;
  }

  // Gives how many threads took part.
  int run_all(std::size_t blocks, const std::function<void(std::size_t)>& run_one) const {
    std::vector<std::thread::id> threads(blocks);
    tasks_on(resources_.executor)(blocks, [&](std::size_t block) {
      threads[block] = std::this_thread::get_id();
      run_one(block);
    });
    return static_cast<int>(std::set(threads.begin(), threads.end()).size());
  }

  // A block is consumed in morsels, within each of which every input is one chunk.
  Value::Fields run_block(Sweep which, std::size_t block, Rows rows, ir::Watch* progress) {
    Arguments morsel;
    morsel.words.reserve(kUsualWords);
    morsel.append(captured_.arguments);
    for (std::size_t i = 0; i < collectors_.size(); ++i) {
      const Collector& collector = *collectors_[i];
      const Value given =
          which == Sweep::diagnose ? ir::Scalar::of(collector.key_limit()) : collector.argument(which, block);
      morsel.add(given, sink_argument(step_.targets[i], which));
    }
    Task task(resources_.memory, frame_.watch);
    CompiledKernel::Words words;
    const compiler::kernel::Word* output = nullptr;
    const std::size_t shared_words = morsel.words.size();
    const std::size_t shared_columns = morsel.layout.size();
    compiler::kernel::Layout layout;
    const CompiledKernel* kernel = nullptr;
    std::vector<std::size_t> chunks(inputs_.size());
    std::vector<Feed> feeds;
    for (std::size_t i = 0; reading_ && i < inputs_.size(); ++i)
      feeds.emplace_back(inputs_[i], rows.end, resources_.memory, reading_);
    for (std::int64_t row = rows.first; kernel == nullptr || row < rows.end;) {
      morsel.words.resize(shared_words);
      morsel.layout.resize(shared_columns);
      const std::int64_t first = row;
      row = add_morsel(morsel, feeds, chunks, first, rows.end, kernel != nullptr);
      if (kernel == nullptr || morsel.layout != layout)
        kernel = &kernels_.get(frame_.executable, frame_.profiler, step_, which, layout = morsel.layout);
      poll(frame_.watch);
      output = kernel->call(morsel, words, task);
      if (progress != nullptr) progress->advance(row - first);
    }
    OutputReader reader(output, [&](const std::byte* address) { return task.owner_of(address); });
    Value::Fields outputs;
    for (const compiler::Target& target : step_.targets)
      outputs.push_back(reader.read(sink_output(target, which)));
    return outputs;
  }

  // Gives the row after the morsel. `chunks` follows it through each input.
  std::int64_t add_morsel(Arguments& arguments, std::span<Feed> feeds, std::span<std::size_t> chunks,
                          std::int64_t first, std::int64_t end, bool resumes) const {
    end = first + std::min(end - first, kLongestMorsel);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!resumes) chunks[i] = inputs_[i].chunk_at(first);
      if (resumes && inputs_[i].chunk_start(chunks[i] + 1) == first) ++chunks[i];
      end = std::min(end, inputs_[i].chunk_start(chunks[i] + 1));
    }
    for (const Feed& feed : feeds) end = std::min(end, feed.morsel_end(first));
    arguments.add(ir::Scalar::of(first_row_ + first));
    arguments.add(ir::Scalar::of(end - first));
    arguments.add(ir::Scalar::of(resumes));
    for (Feed& feed : feeds) arguments.add(feed.read(first, end), 0, end - first);
    for (std::size_t i = feeds.size(); i < inputs_.size(); ++i)
      arguments.add(inputs_[i].chunks()[chunks[i]], first - inputs_[i].chunk_start(chunks[i]), end - first);
    return end;
  }

  const LoopStep& step_;
  const Frame& frame_;
  Resources resources_;
  KernelCache& kernels_;
  Captured captured_;
  std::int64_t first_row_;
  std::vector<ir::Vector> inputs_;  ///< From that row on.
  Workload workload_;
  ir::RunTasks reading_;  ///< How a task reads sources. Null if all inputs are in memory.
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> huge_rows_;
  std::map<std::size_t, Value::Fields> finished_;  ///< The outputs of their blocks.
  Sweep building_ = Sweep::build;
  std::vector<std::unique_ptr<Collector>> collectors_;
};

}  // namespace

Value run_loop(Backend& backend, KernelCache& kernels, const LoopStep& step, Frame& frame, Rows rows) {
  return LoopRun(step, frame, rows, backend, kernels).run();
}

}  // namespace spotweld::runtime::cpu

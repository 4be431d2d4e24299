#include "runtime/cpu/loop_run.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "ir/core/traverse.h"
#include "runtime/cpu/collectors.h"
#include "runtime/cpu/huge_rows.h"
#include "runtime/cpu/morsels.h"
#include "runtime/pipeline/scheduler.h"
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
// A row is huge if it has one part in so many of its loop's work, and enough for several tasks.
constexpr std::int64_t kHugeRowShare = 16;
constexpr std::int64_t kHugeRowTasks = 8;
constexpr std::int64_t kHugeRowGrain = 1 << 17;
// In scalars. Enough to repay working out what a morsel reaches.
constexpr std::int64_t kSlidingMorsel = 1 << 17;
constexpr std::int64_t kMorselsOfSlidingTask = 4;
constexpr std::int64_t kTrialsInGrain = 8;
constexpr std::size_t kUsualWords = 64;
// What a unit of work adds to an output that grows, with a hash table's slots, unless its values are wide.
constexpr std::int64_t kBytesPerWork = 64;
// An inner loop may add any amount, so then morsels start this much shorter, and double.
constexpr std::int64_t kCaution = 1024;
// An output that grows holds its old buffer and its new one for a moment.
constexpr std::int64_t kBudgetsPerTask = 3;

/// Lists what each block gave in the counting sweep.
class CountSink : public Sink {
 public:
  explicit CountSink(const Schedule& schedule) : schedule_(schedule), counts_(schedule.blocks.size() - 1) {}

  void consume(Rows rows, Value output) override {
    counts_[schedule_.block_at(rows.first)] = std::move(output);
  }
  Value finish() override { return std::move(counts_); }

 private:
  const Schedule& schedule_;
  Value::Fields counts_;
};

/// One run of a parallel loop, or of some of its rows.
class LoopRun : Sweeper {
 public:
  LoopRun(const LoopStep& step, Frame& frame, Rows rows, Backend& backend, KernelCache& kernels)
      : step_(step),
        frame_(frame),
        resources_{backend, backend.host().memory, backend.host().executor, this},
        kernels_(kernels),
        sliding_(step, frame.values, {rows.first, rows.end}, resources_.executor.grain(kSlidingMorsel),
                 resources_.memory),
        captured_(step.captures, frame, backend, sliding_.reads()),
        rows_(rows),
        inputs_(inputs_of(step, frame, rows)),
        has_inner_loop_(traits(step.loop.body.body).has_loop),
        workload_(inputs_, rows.size(), has_inner_loop_),
        grain_(usual_grain()) {
    for (const compiler::Target& target : step.targets) {
      if (auto nested = make_nested_collector(step, target, frame, rows, resources_)) {
        collectors_.push_back(std::move(nested));
        continue;
      }
      collectors_.push_back(make_collector(target, target.operand ? frame.evaluate(*target.operand) : Value(),
                                           rows.size(), resources_, frame.destination_of(target)));
    }
    if (step.has_runs) {
      for (const auto& collector : collectors_) collector->expect_runs();
    }
    if (collectors_.size() == 1) collectors_[0]->choose_sweep(workload_.total(), has_inner_loop_);
  }

  Value run() {
    plan_schedule();
    while (step_.is_replayed() && !count()) plan_schedule();
    run_huge_rows();
    std::vector<Sink*> sinks;
    for (const auto& collector : collectors_) sinks.push_back(collector.get());
    checked_sweep(collectors_[0]->sweep(), sinks);
    for (const Value& value : captured_.values) evict(value);
    Value::Fields results;
    for (const auto& collector : collectors_) results.push_back(collector->finish());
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

  [[nodiscard]] bool reads_sources() const { return has_source(inputs_) || !sliding_.reads().empty(); }

  [[nodiscard]] LoopReads reads() const {
    return {inputs_,  rows_.first,           resources_.memory, reading_,
            sliding_, captured_.first_words, frame_.order.get()};
  }

  [[nodiscard]] std::vector<std::int64_t> cut_for_sources(std::span<const std::int64_t> starts) const {
    if (has_source(inputs_)) return at_cuts(inputs_, starts);
    return at_cuts([&](std::int64_t row) { return sliding_.next_cut(row); }, starts);
  }

  std::optional<Value> sample(Sweep which, double share, std::int64_t work) override {
    const std::optional<Rows> rows = workload_.sample(share, work);
    // Only a loop that runs twice anyway may call the host's functions again.
    if (!rows || reads_sources() || (!step_.is_replayed() && contains<ir::Extern>(step_.loop.body.body)))
      return std::nullopt;
    try {
      Morsels morsels(reads(), *rows);
      return run_block(which, {.rows = *rows}, morsels, nullptr)[0];
    } catch (const Undiagnosed&) {
      return std::nullopt;
    }
  }

  Value settle(const Value& argument) override {
    Arguments arguments;
    arguments.add(argument, sink_argument(step_.targets[0], Sweep::settle));
    Task task(resources_.memory, frame_.watch);
    CompiledKernel::Words words;
    const CompiledKernel& kernel = kernels_.get(frame_, step_, Sweep::settle, arguments.layout);
    return OutputReader(kernel.call(arguments, words, task, {}),
                        [&](const std::byte* address) { return task.owner_of(address); })
        .read(sink_output(step_.targets[0], Sweep::settle));
  }

  [[nodiscard]] std::int64_t usual_grain() const {
    if (!step_.inner_work) return workload_.grain();
    return workload_.grain(frame_.evaluate(*step_.inner_work).scalar().as<double>());
  }

  void plan_schedule() {
    std::int64_t most_tasks = rows_.size();
    for (const auto& collector : collectors_)
      most_tasks = std::min(most_tasks, collector->most_tasks(workload_.total()));
    if (!sliding_.reads().empty())
      most_tasks = std::min(most_tasks, rows_.size() / sliding_.morsel_rows() / kMorselsOfSlidingTask + 1);
    const std::int64_t grain = resources_.executor.grain(collectors_[0]->grain(grain_));
    schedule_.tasks = workload_.split(grain, most_tasks);
    reads_sources() ? fit_to_sources() : set_huge_rows_apart();
    cut_blocks();
    for (const auto& collector : collectors_) collector->begin(schedule_);
    if (!collectors_[0]->allows_more_tasks()) return;
    const std::vector<std::int64_t> finer = workload_.split(grain, rows_.size());
    add_tasks(reading_ ? cut_for_sources(finer) : finer);
    cut_blocks();
  }

  void add_tasks(std::span<const std::int64_t> starts) {
    std::set all(starts.begin(), starts.end());
    all.insert(schedule_.tasks.begin(), schedule_.tasks.end());
    if (all.size() > 1) schedule_.tasks.assign(all.begin(), all.end());
  }

  // Each becomes a task of its own.
  void set_huge_rows_apart() {
    const std::int64_t least = kHugeRowTasks * resources_.executor.grain(kHugeRowGrain);
    huge_rows_ = workload_.rows_with(std::max(workload_.total() / kHugeRowShare, least));
    if (!huge_rows_.empty() && !can_split_rows(step_)) huge_rows_.clear();
    for (const std::int64_t row : huge_rows_) add_tasks(std::array{row, row + 1});
  }

  void fit_to_sources() {
    std::vector<std::int64_t> cuts = cut_for_sources(schedule_.tasks);
    const std::int64_t small = std::min(resources_.memory.limit() / 4, kMostLoadedBytes);
    if (sliding_.reads().empty() && cuts.size() < std::min(schedule_.tasks.size(), kFewestFedTasks + 1) &&
        bytes_of(Value::Fields(inputs_.begin(), inputs_.end())) <= small) {
      for (ir::Vector& input : inputs_) input = loaded(input, resources_.memory, resources_.executor);
      reading_ = nullptr;
      return;
    }
    schedule_.tasks = std::move(cuts);
    const bool has_idle_threads = std::ssize(schedule_.tasks) <= resources_.executor.threads();
    reading_ = has_idle_threads ? tasks_on(resources_.executor) : ir::in_turn;
  }

  // No block has more than its share of the rows, or of the work.
  void cut_blocks() {
    std::int64_t fewest = 1;
    for (const auto& collector : collectors_) fewest = std::max(fewest, collector->fewest_blocks());
    std::vector<std::int64_t>& blocks = schedule_.blocks = schedule_.tasks;
    if (fewest == 1 || rows_.size() == 0) return;
    blocks = {0};
    for (const std::int64_t end : schedule_.tasks) {
      for (std::int64_t row = blocks.back(); row < end; row = blocks.back())
        blocks.push_back(std::min(
            {end, row + rows_.size() / fewest + 1, workload_.end_of(row, workload_.total() / fewest + 1)}));
    }
  }

  void run_huge_rows() {
    for (const std::int64_t row : huge_rows_) {
      std::vector<Value> arguments = captured_.values;
      arguments.emplace_back(ir::Scalar::of(rows_.first + row));
      for (const ir::Vector& input : inputs_) arguments.push_back(input.at(row));
      try {
        const Value::Fields results = run_huge_row(resources_.backend, step_, arguments);
        for (std::size_t i = 0; i < results.size(); ++i) collectors_[i]->adopt({row, row + 1}, results[i]);
        finished_rows_.insert(row);
      } catch (const Error& error) {
        // The kernel will run the row, and name the position in this loop.
        if (!ir::is_failure_of_program(error.code())) throw;
      }
    }
  }

  bool count() {
    CountSink counts(schedule_);
    checked_sweep(Sweep::count, {&counts});
    return collectors_[0]->counted(counts.finish().fields());
  }

  void checked_sweep(Sweep which, const std::vector<Sink*>& sinks) {
    run_or_diagnose([&] { sweep(which, sinks); }, [&] { sweep(Sweep::diagnose, {}); });
  }

  void sweep(Sweep which, const std::vector<Sink*>& sinks) {
    if (frame_.watch != nullptr) frame_.watch->begin_loop(rows_.size());
    const bool can_rerun =
        which == Sweep::count ||
        (which != Sweep::diagnose && std::ranges::all_of(collectors_, &Collector::can_rerun_blocks));
    const Pipeline pipeline{
        .tasks = schedule_.tasks,
        .open = [&](std::size_t task, Rows rows) { return open_task(which, task, rows); },
        .sinks = sinks,
        .workers = schedule_.tasks.size() > 2 ? resources_.memory.tasks_that_fit(bytes_per_task()) : 1,
        .retry = can_rerun ? Retry::fewer_workers : Retry::never};
    resources_.backend.host().journal.loop_ran(run_pipeline(pipeline, resources_.executor, frame_.watch));
  }

  [[nodiscard]] bool has_growing_output() const {
    return std::ranges::any_of(collectors_, [](const auto& collector) { return collector->grows(); });
  }

  [[nodiscard]] std::int64_t bytes_per_work() const {
    std::int64_t bytes = 0;
    for (const compiler::Target& target : step_.targets) bytes += 2 * flat_size(target.builder.merged());
    return std::max(bytes, kBytesPerWork);
  }

  // What it reads its sources into, and builds in before a sink has it.
  [[nodiscard]] std::int64_t bytes_per_task() const {
    const std::int64_t budget = resources_.memory.task_budget();
    const std::int64_t work = workload_.total() / std::ssize(schedule_.tasks);
    std::int64_t bytes = has_growing_output()
                             ? std::min(kBudgetsPerTask * budget / bytes_per_work(), work) * bytes_per_work()
                             : 0;
    for (const auto& collector : collectors_)
      bytes += collector->buffer_bytes() / std::ssize(schedule_.blocks);
    for (const ir::Vector& input : inputs_) bytes += Feed::bytes_for(input);
    return bytes + sliding_.bytes();
  }

  BlockRunner open_task(Sweep which, std::size_t task, Rows rows) {
    if (finished_rows_.contains(rows.first)) {
      if (frame_.watch != nullptr) frame_.watch->advance(1);
      return [](Rows row) { return BlockOutput{row.end, {}}; };
    }
    const auto morsels = std::make_shared<Morsels>(reads(), rows);
    return [this, which, task, morsels](Rows rest) {
      const std::size_t block = schedule_.block_at(rest.first);
      Value::Fields outputs =
          run_block(which, {task, block, {rest.first, schedule_.blocks[block + 1]}}, *morsels, frame_.watch);
      return BlockOutput{morsels->row(), std::move(outputs)};
    };
  }

  [[nodiscard]] Outlook outlook(Rows morsel) const {
    const double rows_ahead = static_cast<double>(rows_.size() - morsel.end) / resources_.executor.threads();
    return {.calls_ahead = rows_ahead / static_cast<double>(morsel.size() + 1), .can_restart = true};
  }

  // Of a morsel whose kernel may soon change tier.
  [[nodiscard]] std::int64_t trial_work(const TieredCode& code) const {
    return resources_.executor.grain(code.has_baseline_code() ? 2 * grain_ : grain_ / kTrialsInGrain + 1);
  }

  // Stops early if the outputs outgrow the budget. Where a kernel fills its argument, this gives that.
  Value::Fields run_block(Sweep which, const Block& block, Morsels& morsels, ir::Watch* progress) {
    Arguments arguments;
    arguments.words.reserve(kUsualWords);
    arguments.append(captured_.arguments);
    Value::Fields outputs;
    for (const auto& collector : collectors_) {
      const Type type = sink_argument(step_.targets[outputs.size()], which);
      outputs.push_back(which == Sweep::diagnose ? ir::Scalar::of(collector->key_limit())
                                                 : collector->argument(which, block));
      arguments.add(outputs.back(), type);
    }
    const std::size_t shared_words = arguments.words.size();
    const std::size_t shared_columns = arguments.layout.size();
    const bool grows = has_growing_output();
    const std::int64_t budget = resources_.memory.task_budget();
    const std::int64_t most_work = grows ? budget / bytes_per_work() : 0;
    std::int64_t work = has_inner_loop_ ? most_work / kCaution + 1 : most_work;
    Task task(resources_.memory, frame_.watch);
    CompiledKernel::Words words;
    compiler::kernel::Layout layout;
    const CompiledKernel* kernel = nullptr;
    const compiler::kernel::Word* output = nullptr;
    // Gives where the morsel would end, had the kernel not asked for a shorter one.
    const auto run_morsel = [&](std::int64_t end) {
      arguments.words.resize(shared_words);
      arguments.layout.resize(shared_columns);
      const std::int64_t first = morsels.row();
      morsels.add_next(arguments, end, kernel != nullptr);
      end = morsels.row();
      if (kernel == nullptr || arguments.layout != layout)
        kernel = &kernels_.get(frame_, step_, which, layout = arguments.layout);
      if (kernel->code().wants_short_morsels() && end - first > 1)
        morsels.shorten(arguments, workload_.end_of(first, trial_work(kernel->code())));
      poll(frame_.watch);
      output = kernel->call(arguments, words, task, outlook({first, morsels.row()}));
      morsels.release();
      if (progress != nullptr) progress->advance(morsels.row() - first);
      return end;
    };
    do {
      const bool is_bounded = grows && work < workload_.total();
      const std::int64_t end = run_morsel(
          is_bounded ? std::min(block.rows.end, workload_.end_of(morsels.row(), work)) : block.rows.end);
      // Where a block ends must not depend on the tier.
      while (morsels.row() < end) run_morsel(end);
      work = std::min(2 * work, most_work);
    } while (morsels.row() < block.rows.end && task.output_bytes() <= std::max(budget, Arena::kFirstSlab));
    OutputReader reader(output, [&](const std::byte* address) { return task.owner_of(address); });
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!fills_argument(step_.targets[i], which))
        outputs[i] = reader.read(sink_output(step_.targets[i], which));
    }
    return outputs;
  }

  const LoopStep& step_;
  Frame& frame_;
  Resources resources_;
  KernelCache& kernels_;
  SlidingReads sliding_;
  Captured captured_;
  Rows rows_;
  std::vector<ir::Vector> inputs_;  ///< Those rows of each. All other rows count from the first of them.
  bool has_inner_loop_;
  Workload workload_;
  std::int64_t grain_;
  ir::RunTasks reading_;  ///< How a task reads sources. Null if all inputs are in memory.
  Schedule schedule_;
  std::vector<std::int64_t> huge_rows_;
  std::set<std::int64_t> finished_rows_;  ///< Those of them that no kernel need run.
  std::vector<std::unique_ptr<Collector>> collectors_;
};

}  // namespace

Value run_loop(Backend& backend, KernelCache& kernels, const LoopStep& step, Frame& frame, Rows rows) {
  return restarting([&] { return LoopRun(step, frame, rows, backend, kernels).run(); });
}

}  // namespace spotweld::runtime::cpu

#include "runtime/pipeline/scheduler.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <set>
#include <thread>

#include <spotweld/error.h>

namespace spotweld::runtime {
namespace {

class PipelineRun {
 public:
  PipelineRun(const Pipeline& pipeline, ir::Watch* watch)
      : pipeline_(pipeline), watch_(watch), next_rows_(pipeline.tasks.begin(), pipeline.tasks.end() - 1) {}

  int run(Executor& executor) {
    const std::size_t count = next_rows_.size();
    std::vector<std::thread::id> threads(count);
    std::int64_t workers =
        std::min({pipeline_.workers, std::int64_t{executor.threads()}, static_cast<std::int64_t>(count)});
    for (std::atomic<bool> is_short = true; workers > 1; workers /= 2) {
      is_short = false;
      try {
        tasks_on(executor, workers)(count, [&](std::size_t task) {
          if (is_short || !has_rows(task)) return;
          threads[task] = std::this_thread::get_id();
          if (!run_task(task, next_rows_[task], kAllRows, pipeline_.retry != Retry::never)) is_short = true;
        });
      } catch (const Error& error) {
        // Rows that have not run yet may fail at an earlier position.
        if (!is_short || !error.position()) throw;
      }
      if (!is_short) return static_cast<int>(std::set(threads.begin(), threads.end()).size());
    }
    run_rest();
    return 1;
  }

  void run_rest() const {
    for (std::size_t task = 0; task < next_rows_.size(); ++task) {
      if (has_rows(task)) run_alone(task, next_rows_[task]);
    }
  }

 private:
  static constexpr std::int64_t kAllRows = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] std::int64_t end_of(std::size_t task) const { return pipeline_.tasks[task + 1]; }
  [[nodiscard]] bool has_rows(std::size_t task) const {
    return next_rows_.size() == 1 || next_rows_[task] < end_of(task);
  }

  void run_alone(std::size_t task, std::int64_t row) const {
    for (std::int64_t most = end_of(task) - row;
         !run_task(task, row, most, pipeline_.retry == Retry::fewer_rows && most > 1);)
      most = (std::min(most, end_of(task) - row) + 1) / 2;
  }

  // Moves `row` on, by `most` rows at a time or fewer. Gives false if it stopped for a lack of memory.
  bool run_task(std::size_t task, std::int64_t& row, std::int64_t most, bool may_yield) const {
    const std::int64_t end = end_of(task);
    BlockRunner run_block;
    do {
      poll(watch_);
      BlockOutput block;
      try {
        if (!run_block) run_block = pipeline_.open(task, {row, end});
        block = run_block({row, row + std::min(most, end - row)});
      } catch (const Error& error) {
        if (!may_yield || error.code() != ErrorCode::out_of_memory) throw;
        return false;
      }
      for (std::size_t i = 0; i < pipeline_.sinks.size() && i < block.outputs.size(); ++i)
        pipeline_.sinks[i]->consume({row, block.end}, std::move(block.outputs[i]));
      if (pipeline_.consumed && !block.outputs.empty()) pipeline_.consumed();
      row = block.end;
    } while (row < end);
    return true;
  }

  const Pipeline& pipeline_;
  ir::Watch* watch_;
  std::vector<std::int64_t> next_rows_;  ///< Of each task.
};

}  // namespace

int run_pipeline(const Pipeline& pipeline, Executor& executor, ir::Watch* watch) {
  return PipelineRun(pipeline, watch).run(executor);
}

void run_in_order(const Pipeline& pipeline, ir::Watch* watch) { PipelineRun(pipeline, watch).run_rest(); }

}  // namespace spotweld::runtime

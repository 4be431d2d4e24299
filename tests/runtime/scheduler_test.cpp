#include "runtime/pipeline/scheduler.h"

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include <gmock/gmock.h>

#include <spotweld/error.h>

namespace spotweld::runtime {
namespace {

class RowLog : public Sink {
 public:
  void consume(Rows rows, ir::Value /*output*/) override {
    const std::lock_guard lock(mutex_);
    EXPECT_TRUE(blocks.emplace(rows.first, rows.end).second);
  }
  ir::Value finish() override { return ir::Value::Fields(); }

  std::map<std::int64_t, std::int64_t> blocks;

 private:
  std::mutex mutex_;
};

void schedule(RowLog& log, Retry retry, const std::function<void(Rows)>& kernel) {
  const std::array<std::int64_t, 3> tasks = {0, 8, 16};
  const BlockRunner run_block = [&](Rows rows) {
    kernel(rows);
    return BlockOutput{rows.end, {ir::Value::Fields()}};
  };
  run_pipeline({tasks, [&](std::size_t, Rows) { return run_block; }, {&log}, 2, retry}, *make_executor(2),
               nullptr);
}

void fit_three_rows(Rows rows) {
  if (rows.size() > 3) throw Error(ErrorCode::out_of_memory, "kernel", "too many rows");
}

TEST(Scheduler, HalvesBlocksUntilTheyFit) {
  RowLog log;
  schedule(log, Retry::fewer_rows, fit_three_rows);
  ASSERT_EQ(log.blocks.size(), 8);
  for (const auto& [first, end] : log.blocks) EXPECT_EQ(end, first + 2);
}

TEST(Scheduler, FailsIfABlockDoesNotFitAlone) {
  RowLog log;
  EXPECT_THAT([&] { schedule(log, Retry::fewer_workers, fit_three_rows); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("too many rows")));
}

TEST(Scheduler, NamesTheFirstFailureEvenIfItsTaskRanOutOfMemoryFirst) {
  RowLog log;
  std::atomic<bool> is_first_try = true;
  const auto kernel = [&](Rows rows) {
    if (rows.first == 0 && is_first_try.exchange(false)) fit_three_rows(rows);
    throw Error(ErrorCode::invalid_value, "kernel", "row " + std::to_string(rows.first), rows.first);
  };
  EXPECT_THAT([&] { schedule(log, Retry::fewer_workers, kernel); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("row 0")));
}

}  // namespace
}  // namespace spotweld::runtime

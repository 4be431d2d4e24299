// What scripts/check-long runs under ThreadSanitizer.

#include <barrier>
#include <filesystem>
#include <functional>
#include <thread>

#include <gtest/gtest.h>

#include "tests/guest/jobs.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

constexpr int kThreads = 16;

void on_each_thread(const std::function<void(int)>& work) {
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  for (int number = 0; number < kThreads; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      work(number);
    });
  }
}

void run_on_two_threads(void* /*host*/, std::size_t count, void (*task)(void*, std::size_t), void* work) {
  const auto every_other = [&](std::size_t first) {
    for (std::size_t i = first; i < count; i += 2) task(work, i);
  };
  const std::jthread other(every_other, 1);
  every_other(0);
}

class GuestThreads : public ::testing::TestWithParam<bool> {};

// The cache is so small that code is evicted, and read back from disk, while others run it.
TEST_P(GuestThreads, CompileAndRunAtOnce) {
  const TemporaryFolder cache;
  HeldSettings settings;
  HeldContext context;
  ASSERT_EQ(spotweld_settings_new(&settings.handle), SPOTWELD_OK);
  ASSERT_EQ(spotweld_settings_set(settings.handle, "spotweld.cache.memory.limit", "400kB"), SPOTWELD_OK);
  ASSERT_EQ(spotweld_settings_set(settings.handle, "spotweld.cache.dir", cache.path().c_str()), SPOTWELD_OK);
  ASSERT_EQ(GetParam() ? spotweld_settings_set_scheduler(settings.handle, 2, run_on_two_threads, nullptr)
                       : spotweld_settings_set(settings.handle, "weld.threads", "4"),
            SPOTWELD_OK);
  ASSERT_EQ(spotweld_context_new(settings.handle, &context.handle), SPOTWELD_OK);
  const Table table(150'000);
  const std::int64_t expected = table.total();
  on_each_thread([&](int number) {
    for (int round = 0; round < 6; ++round) {
      std::int64_t total = 0;
      const auto job = (number + round) % 2 == 0 ? run_whole : run_batches;
      ASSERT_EQ(job(context.handle, table, (number / 2 + round) % 8, total), SPOTWELD_OK)
          << spotweld_error_message();
      EXPECT_EQ(total, expected);
    }
  });
  std::int64_t from_disk = 0;
  ASSERT_EQ(spotweld_context_statistic(context.handle, "kernels_from_disk", &from_disk), SPOTWELD_OK);
  EXPECT_GT(from_disk, 0);
}

INSTANTIATE_TEST_SUITE_P(With, GuestThreads, ::testing::Bool(),
                         [](const auto& each) { return each.param ? "TheHostsThreads" : "Tbb"; });

TEST(GuestWorkers, ShareOneBatchProgramAndReadOneState) {
  const Table table(2048);
  const spotweld_batch batch{table.array()};
  HeldContext context;
  HeldBatchProgram bound;
  std::array<HeldWorker, kThreads> workers;
  std::array<HeldState, kThreads + 1> states;
  ASSERT_EQ(spotweld_context_new(nullptr, &context.handle), SPOTWELD_OK);
  ASSERT_EQ(bind(context.handle, "|value: vec[i64?]| sum(dropnulls(value))", table, bound), SPOTWELD_OK);
  for (HeldWorker& worker : workers)
    ASSERT_EQ(spotweld_worker_new(bound.handle, &worker.handle), SPOTWELD_OK);
  for (HeldState& state : states) ASSERT_EQ(spotweld_state_new(bound.handle, &state.handle), SPOTWELD_OK);
  ASSERT_EQ(spotweld_worker_add(workers[0].handle, &batch, states.back().handle), SPOTWELD_OK);

  std::array<ArrowArray, kThreads> results{};
  on_each_thread([&](int number) {
    spotweld_worker* worker = workers.at(number).handle;
    spotweld_state* own = states.at(number).handle;
    for (int round = 0; round < number; ++round)
      ASSERT_EQ(spotweld_worker_add(worker, &batch, own), SPOTWELD_OK);
    ASSERT_EQ(spotweld_worker_merge(worker, own, states.back().handle), SPOTWELD_OK);
    ASSERT_EQ(spotweld_worker_finish(worker, own, &results.at(number)), SPOTWELD_OK);
  });
  for (std::int64_t batches = 1; ArrowArray & result : results) {
    ASSERT_NE(result.release, nullptr);
    EXPECT_EQ(*static_cast<const std::int64_t*>(result.buffers[1]), batches++ * table.total());
    result.release(&result);
  }
}

}  // namespace
}  // namespace spotweld::testing

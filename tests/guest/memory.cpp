#include <atomic>
#include <cstdlib>
#include <numeric>

#include <gmock/gmock.h>

#include "tests/guest/hooks.h"
#include "tests/guest/jobs.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;

/// A context with an allocator that counts, and that can be made to refuse.
class GuestMemory : public ::testing::Test {
 protected:
  void open(const char* threads, const char* limit = "0") {
    HeldSettings settings;
    ASSERT_EQ(spotweld_settings_new(&settings.handle), SPOTWELD_OK);
    ASSERT_EQ(spotweld_settings_set(settings.handle, "weld.threads", threads), SPOTWELD_OK);
    ASSERT_EQ(spotweld_settings_set(settings.handle, "weld.memory.limit", limit), SPOTWELD_OK);
    ASSERT_EQ(spotweld_settings_set_allocator(settings.handle, allocate, deallocate, this), SPOTWELD_OK);
    ASSERT_EQ(spotweld_context_new(settings.handle, &context_.handle), SPOTWELD_OK);
  }

  void expect_to_work(decltype(&run_whole) job, const Table& table) {
    std::int64_t total = 0;
    ASSERT_EQ(job(context_.handle, table, 0, total), SPOTWELD_OK) << spotweld_error_message();
    ASSERT_EQ(total, table.total());
    ASSERT_EQ(live_bytes_, 0);
  }

  /// Runs `call` until it is warm, and then expects it to allocate nothing and take no lock.
  void expect_quiet(const std::function<spotweld_status()>& call) {
    for (int round = 0; round < 3; ++round) ASSERT_EQ(call(), SPOTWELD_OK) << spotweld_error_message();
    const Hooks before = hooks();
    const std::int64_t asked = requests_;
    for (int round = 0; round < 20; ++round) ASSERT_EQ(call(), SPOTWELD_OK);
    EXPECT_EQ(hooks().allocations, before.allocations);
    EXPECT_EQ(hooks().locks, before.locks);
    EXPECT_EQ(requests_, asked);
  }

  HeldContext context_;
  std::atomic<std::int64_t> requests_ = 0;
  std::atomic<std::int64_t> live_bytes_ = 0;
  std::int64_t first_refused_ = INT64_MAX;

 private:
  static void* allocate(void* host, std::size_t size, std::size_t alignment) {
    auto& self = *static_cast<GuestMemory*>(host);
    void* memory = nullptr;
    if (self.requests_++ >= self.first_refused_ || posix_memalign(&memory, alignment, size) != 0)
      return nullptr;
    self.live_bytes_ += static_cast<std::int64_t>(size);
    return memory;
  }

  static void deallocate(void* host, void* address, std::size_t size, std::size_t /*alignment*/) {
    static_cast<GuestMemory*>(host)->live_bytes_ -= static_cast<std::int64_t>(size);
    std::free(address);
  }
};

TEST_F(GuestMemory, EachRefusalOfTheHostsIsAnErrorThatLeaksNothing) {
  open("2");
  const Table table(200'000);
  for (const auto job : {run_whole, run_batches}) {
    std::int64_t refusals = 0;
    for (std::int64_t total = 0;; ++refusals) {
      first_refused_ = requests_ + refusals;
      const spotweld_status status = job(context_.handle, table, 0, total);
      first_refused_ = INT64_MAX;
      if (status == SPOTWELD_OK) break;
      ASSERT_EQ(status, SPOTWELD_OUT_OF_MEMORY) << spotweld_error_message();
      EXPECT_THAT(spotweld_error_message(), HasSubstr("the host's allocator has no"));
      ASSERT_EQ(live_bytes_, 0);
      expect_to_work(job, table);
    }
    EXPECT_GT(refusals, 5);
  }
}

// The kernels are compiled beforehand, since LLVM itself cannot survive this.
TEST_F(GuestMemory, EachFailureOfOperatorNewIsAnErrorThatLeaksNothing) {
  open("1");
  const Table table(300);
  const char* choice = std::getenv("SPOTWELD_TEST_LONG");
  for (const auto job : {run_whole, run_batches}) {
    expect_to_work(job, table);
    const std::int64_t start = hooks().allocations;
    expect_to_work(job, table);
    const std::int64_t count = hooks().allocations - start;
    ASSERT_GT(count, 1000);
    // The last failure's message is kept, so the count of what is live is taken after one that is always the
    // same.
    const auto live = [] {
      spotweld_settings_new(nullptr);
      return hooks().live;
    };
    const std::int64_t before = live();
    for (std::int64_t failing = 0, total = 0; failing < count;
         failing += choice != nullptr ? 1 : count / 701 + 1) {
      hooks().failing = hooks().allocations + failing;
      const spotweld_status status = job(context_.handle, table, 0, total);
      hooks().failing = -1;
      // A few only ask for room that they can do without.
      ASSERT_TRUE(status == SPOTWELD_OUT_OF_MEMORY || (status == SPOTWELD_OK && total == table.total()))
          << failing << ": " << spotweld_error_message();
      ASSERT_EQ(live_bytes_, 0);
      ASSERT_EQ(live(), before) << failing;
    }
    expect_to_work(job, table);
  }
}

TEST_F(GuestMemory, TheLimitHoldsForBatchesToo) {
  open("1", "100kB");
  const Table table(100'000);
  HeldBatchProgram bound;
  HeldWorker worker;
  ASSERT_EQ(bind(context_.handle, "|key: vec[i64]| map(key, |k| k + 1L)", table, bound), SPOTWELD_OK);
  ASSERT_EQ(spotweld_worker_new(bound.handle, &worker.handle), SPOTWELD_OK);
  const spotweld_batch batch{table.array()};
  ArrowArray result;
  EXPECT_EQ(spotweld_worker_run(worker.handle, &batch, &result), SPOTWELD_OUT_OF_MEMORY);

  std::vector<std::int64_t> own(100'000);
  const spotweld_buffer buffer{own.data(), std::ssize(own)};
  std::int64_t length = 0;
  EXPECT_EQ(spotweld_worker_run_into(worker.handle, &batch, &buffer, 1, &length), SPOTWELD_OK);
  EXPECT_EQ(own[length - 1], 100);
  EXPECT_EQ(requests_, 0);
}

TEST_F(GuestMemory, AWarmBatchAllocatesNothingAndTakesNoLock) {
  open("1");
  const Table table(2048);
  std::vector<std::uint32_t> some(1000);
  std::iota(some.begin(), some.end(), 500);
  for (const char* body :
       {"map(zip(key, value), |r| r.$0 * r.$1)", "filter(value, |x| x > 9L)",
        "map(word, |w| upper(concat(w, w)))", "sortby(reducebykey(zip(key, value), +), |g| g.$1)",
        "map(key, |k| sum(sort(slice(key, k, 1500L), |x| x)))", "word"}) {
    SCOPED_TRACE(body);
    HeldBatchProgram bound;
    HeldWorker worker;
    ASSERT_EQ(bind(context_.handle,
                   (std::string("|key: vec[i64], value: vec[i64?], word: vec[str]| ") + body).c_str(), table,
                   bound),
              SPOTWELD_OK)
        << spotweld_error_message();
    ASSERT_EQ(spotweld_worker_new(bound.handle, &worker.handle), SPOTWELD_OK);
    for (const spotweld_batch batch :
         {spotweld_batch{table.array()}, spotweld_batch{table.array(), some.data(), some.size()}}) {
      expect_quiet([&] {
        ArrowArray result;
        const spotweld_status status = spotweld_worker_run(worker.handle, &batch, &result);
        if (status == SPOTWELD_OK) result.release(&result);
        return status;
      });
    }
  }
}

TEST_F(GuestMemory, SoDoesAWarmAggregate) {
  open("1");
  const Table table(2048);
  HeldBatchProgram bound;
  HeldWorker worker;
  std::array<HeldState, 3> states;
  ASSERT_EQ(bind(context_.handle, "|key: vec[i64], value: vec[i64?]| reducebykey(zip(key, value), +)", table,
                 bound),
            SPOTWELD_OK);
  ASSERT_EQ(spotweld_worker_new(bound.handle, &worker.handle), SPOTWELD_OK);
  for (HeldState& state : states) ASSERT_EQ(spotweld_state_new(bound.handle, &state.handle), SPOTWELD_OK);
  std::vector<spotweld_state*> by_row;
  while (by_row.size() < 2048) by_row.push_back(states.at(by_row.size() % 3).handle);
  const spotweld_batch batch{table.array()};
  expect_quiet([&] { return spotweld_worker_add(worker.handle, &batch, states[0].handle); });
  expect_quiet([&] { return spotweld_worker_add_by_row(worker.handle, &batch, by_row.data()); });
  expect_quiet([&] { return spotweld_worker_merge(worker.handle, states[0].handle, states[1].handle); });
}

TEST(GuestHooks, SeeWhatTheLibraryDoes) {
  const Hooks before = hooks();
  HeldContext context;
  std::int64_t planned = 0;
  ASSERT_EQ(spotweld_context_new(nullptr, &context.handle), SPOTWELD_OK);
  ASSERT_EQ(spotweld_context_statistic(context.handle, "programs_planned", &planned), SPOTWELD_OK);
  EXPECT_GT(hooks().allocations, before.allocations);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  EXPECT_GT(hooks().locks, before.locks);
#endif
}

}  // namespace
}  // namespace spotweld::testing

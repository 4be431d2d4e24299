// Writers that run at once, wait for each other, or are killed.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

#include <spotweld/control_scope.h>

#include "runtime/io/zarr/store/path_lock.h"
#include "tests/runtime/io/zarr_store_fixture.h"

namespace spotweld::testing::stores {
namespace {

using ::testing::ElementsAre;

TEST_F(ZarrStore, AWriterThatIsKilledAtAnyStepLeavesAReadableArrayAndNoLock) {
  // An append replaces three chunks and the metadata.
  for (int survived = 0; survived < 4; ++survived) {
    create_counting({.shape = {3}, .chunks = {2}});
    const pid_t child = in_child([&] {
      store_->before_replacing = [&, steps = 0](std::string_view) mutable {
        if (steps++ == survived) std::raise(SIGKILL);
      };
      append(counting(5, 50));
    });
    ASSERT_EQ(status_of(child), SIGKILL);
    EXPECT_TRUE(std::filesystem::exists(folder_.path() / ".spotweld.scratch"));
    EXPECT_EQ(read(), counting(3));
    append({3});
    zarr::resize(store_, {8}, {});
    EXPECT_THAT(read(), ElementsAre(0, 1, 2, 3, -1, -1, -1, -1));
    EXPECT_FALSE(std::filesystem::exists(folder_.path() / ".spotweld.scratch"));
    EXPECT_THAT(store_->list(), ::testing::UnorderedElementsAre("zarr.json", ".spotweld.lock", "c/0", "c/1"));
  }
}

TEST_F(ZarrStore, AReaderSeesWholeChunksWhileAWriterRunsAndOnceItIsKilled) {
  constexpr std::int64_t kLength = 50'000;
  create({.shape = {kLength}, .chunks = {kLength}, .compressor = ZarrCompressor::none});
  const pid_t child = in_child([&] {
    alarm(60);  // In case the test dies first.
    for (std::int64_t round = 0;; ++round)
      zarr::assign(store_, {}, ScalarKind::i64, ir::Scalar::of(round), {}, {});
  });
  const auto read_round = [&] {
    const Numbers numbers = read();
    EXPECT_EQ(std::ranges::count(numbers, numbers[0]), kLength);
    return numbers[0];
  };
  siginfo_t ended{};
  while (read_round() < 20 && ended.si_pid == 0) waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
  kill(child, SIGKILL);
  EXPECT_EQ(status_of(child), SIGKILL);
  EXPECT_GE(read_round(), 20);
}

constexpr int kWriters = 8;
constexpr int kRounds = 100;

class ZarrWriters : public ZarrStore, public ::testing::WithParamInterface<bool> {
 protected:
  /// Calls `work` with the number of each writer and of each round.
  static void race(const std::function<void(int, int)>& work) {
    std::vector<pid_t> children;
    std::vector<std::jthread> threads;
    for (int writer = 0; writer < kWriters; ++writer) {
      const auto rounds = [&work, writer] {
        for (int round = 0; round < kRounds; ++round) work(writer, round);
      };
      if (GetParam()) {
        children.push_back(in_child(rounds));
      } else {
        threads.emplace_back(rounds);
      }
    }
    for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
  }
};

INSTANTIATE_TEST_SUITE_P(In, ZarrWriters, ::testing::Bool(),
                         [](const auto& parameter) { return parameter.param ? "processes" : "threads"; });

TEST_P(ZarrWriters, AppendAtOnceAndLoseNothing) {
  create({.shape = {0}, .chunks = {9}, .format = 2});
  race([&](int writer, int round) { append(counting(2, 2 * (round * kWriters + writer))); });
  Numbers numbers = read();
  std::ranges::sort(numbers);
  EXPECT_EQ(numbers, counting(2 * kWriters * kRounds));
}

TEST_P(ZarrWriters, ShareAChunkAndLoseNothing) {
  constexpr int kLength = kWriters * kRounds;
  // The threads share a shard, and the processes a chunk.
  create(GetParam() ? ZarrOptions{.shape = {kLength}, .chunks = {kLength}, .format = 2}
                    : ZarrOptions{.shape = {kLength}, .chunks = {kLength / 2}, .shards = {kLength}});
  race([&](int writer, int round) {
    const std::int64_t index = round * kWriters + writer;
    write({{.start = index, .is_index = true}}, {index});
  });
  EXPECT_EQ(read(), counting(kLength));
}

// Each writer overwrites what it has just appended. That is total if it starts a chunk and is still the last.
TEST_P(ZarrWriters, LoseNothingWhenABoundaryChunkStopsBeingTotal) {
  create({.shape = {0}, .chunks = {2}, .format = 2, .compressor = ZarrCompressor::none});
  race([&](int /*writer*/, int /*round*/) {
    const std::int64_t index = append({-2});
    write({{.start = index, .is_index = true}}, {index});
  });
  EXPECT_EQ(read(), counting(kWriters * kRounds));
}

TEST_F(ZarrStore, AnAppendWaitsForAWriteThatTakesTheBoundaryChunkToBeTotal) {
  create_counting({.shape = {10}, .chunks = {9}});
  std::jthread appender;
  const Numbers last = {90};
  zarr::Feed slow = feed(last);
  slow.run = [&](std::int64_t, const zarr::Feed::Take& take) {
    appender = std::jthread([&] { append({100}); });
    // Only a fault could make use of the time.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    take(std::as_bytes(std::span(last)));
  };
  zarr::assign(store_, {{9}}, slow, {});
  appender.join();
  EXPECT_THAT(read({{8}}), ElementsAre(8, 90, 100));
}

TEST_F(ZarrStore, OverwritingAnArrayOrItsGroupWaitsForAnAppend) {
  const std::filesystem::path path = folder_.path() / "array";
  for (const bool takes_group : {false, true}) {
    create_zarr_group(folder_.path(), {.overwrite = true});
    create_zarr(path, {.shape = {0}, .chunks = {2}, .kind = ScalarKind::i64});
    std::jthread overwriter;
    const Numbers added = counting(5);
    zarr::Feed slow = feed(added);
    slow.run = [&](std::int64_t, const zarr::Feed::Take& take) {
      overwriter = std::jthread([&] {
        if (takes_group) create_zarr_group(folder_.path(), {.overwrite = true});
        create_zarr(path, {.shape = {3}, .chunks = {3}, .kind = ScalarKind::f32, .overwrite = true});
      });
      // Only a fault could make use of the time.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      take(std::as_bytes(std::span(added)));
    };
    zarr::append(std::make_shared<zarr::FolderStore>(path), 0, slow, {});
    overwriter.join();
    EXPECT_EQ(open_zarr(path).type(), ScalarKind::f32);
    EXPECT_THAT(zarr::FolderStore(path).list(),
                ::testing::UnorderedElementsAre("zarr.json", ".spotweld.lock"));
  }
}

TEST_F(ZarrStore, AWriteKeepsWhatAnotherPutInItsChunksMeanwhile) {
  for (const Numbers& shards : {Numbers{}, Numbers{8}}) {
    create_counting({.shape = {8}, .chunks = {4}, .shards = shards});
    const Numbers mine = {-1, 30, 50};
    zarr::Feed slow = feed(mine);
    slow.run = [&](std::int64_t, const zarr::Feed::Take& take) {
      take(std::as_bytes(std::span(mine)));
      write({{.step = 2}}, {100, 102, 104, 106});
    };
    zarr::assign(store_, {{1, 6, 2}}, slow, {});
    EXPECT_THAT(read(), ElementsAre(100, -1, 102, 30, 104, 50, 106, 7));
  }
}

TEST_P(ZarrWriters, AddToOneElementAndCountOrRaise) {
  constexpr int kAttempts = 20;
  create({.shape = {1 + kWriters}, .chunks = {1 + kWriters}});
  write({}, Numbers(1 + kWriters, 0));
  const auto add_one = [&](std::int64_t index) {
    const auto snapshot = zarr::Snapshot::take(*store_, {{index, index + 1}});
    const zarr::Array array = snapshot->array();
    const auto reader = std::make_shared<zarr::Reader>(array, array.metadata.fields[0], snapshot->region());
    const std::int64_t old = read_from(*zarr::source_of(reader), 0, 1)[0];
    zarr::assign(store_, {{index, index + 1}}, ScalarKind::i64, ir::Scalar::of(old + 1),
                 {zarr::Read{snapshot}}, {});
  };
  // Each writer counts its successes in an element of its own, which shares the chunk and never conflicts.
  race([&](int writer, int round) {
    if (round >= kAttempts) return;
    try {
      add_one(0);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::io) return;
      throw;
    }
    add_one(1 + writer);
  });
  const Numbers numbers = read();
  EXPECT_GE(numbers[0], kAttempts / 2);
  EXPECT_EQ(numbers[0], std::reduce(numbers.begin() + 1, numbers.end()));
}

TEST_F(ZarrStore, WaitingForAnyLockObeysTheDeadline) {
  using namespace std::chrono_literals;
  const std::filesystem::path path = folder_.path() / "array";
  create_zarr_group(folder_.path(), {.format = 2});
  folder_.write(".zmetadata", R"({"metadata": {}})");
  const ZarrArray stored = create_zarr(path, {.shape = {2}, .chunks = {2}, .kind = ScalarKind::i64});
  const auto store = std::make_shared<zarr::FolderStore>(path);
  const Numbers one = {1};
  const auto expect_timeouts = [&](const zarr::Lock& held, const std::vector<std::function<void()>>& calls) {
    ASSERT_NE(held, nullptr);
    for (const auto& call : calls) {
      const auto deadline = std::chrono::steady_clock::now() + 30ms;
      const ControlScope scope({.deadline = deadline});
      EXPECT_THAT(call, fails_with(ErrorCode::deadline_exceeded, "deadline"));
    }
  };
  const std::function<void()> reads = [&] { (void)stored.read(); };
  const std::function<void()> writes = [&] { stored.write({}, 1); };
  const std::function<void()> appends = [&] { zarr::append(store, 0, feed(one), {}); };
  const std::function<void()> resizes = [&] { stored.resize({1}); };
  const std::function<void()> overwrites = [&] { create_zarr(path, {.overwrite = true}); };
  using enum zarr::Hold;
  expect_timeouts(store->lock("shape", exclusive), {writes, appends, resizes});
  expect_timeouts(store->lock(zarr::kCommitLock, exclusive), {reads, writes, appends, resizes});
  expect_timeouts(zarr::lock_path(folder_.path(), exclusive), {writes, appends, resizes, overwrites});
  expect_timeouts(store->pin(), {overwrites});
  expect_timeouts(zarr::lock_path(folder_.path() / ".zgroup", exclusive), {appends, resizes, overwrites});
  EXPECT_THAT(stored.shape(), ElementsAre(2));
  EXPECT_THAT(store->list(), ::testing::UnorderedElementsAre(".zarray", ".zattrs", ".spotweld.lock"));
}

TEST_P(ZarrWriters, KeepEachOthersConsolidatedMetadata) {
  create_zarr_group(folder_.path(), {.format = 2});
  folder_.write(".zmetadata", R"({"metadata": {}, "zarr_consolidated_format": 1})");
  race([&](int writer, int round) {
    if (round < 10) create_zarr(folder_.path() / std::to_string(round * kWriters + writer), {});
  });
  const std::string copies = file_contents(folder_.path() / ".zmetadata");
  for (int number = 0; number < 10 * kWriters; ++number)
    EXPECT_THAT(copies, ::testing::HasSubstr('"' + std::to_string(number) + "/.zarray"));
}

}  // namespace
}  // namespace spotweld::testing::stores

// What reading and writing ask of the store, and what other writers may do meanwhile.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <stdexcept>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include <spotweld/control_scope.h>
#include <spotweld/zarr.h>

#include "runtime/formats/zarr/changes.h"
#include "runtime/formats/zarr/path_lock.h"
#include "runtime/formats/zarr/source.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

namespace zarr = formats::zarr;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;
using ::testing::Pair;
using Numbers = std::vector<std::int64_t>;
using Subscripts = std::vector<zarr::Subscript>;

class CountingStore final : public zarr::FolderStore {
 public:
  using FolderStore::FolderStore;

  [[nodiscard]] std::unique_ptr<zarr::StoredFile> open(std::string_view key) const override {
    if (!key.starts_with("c/")) return FolderStore::open(key);
    const std::scoped_lock lock(mutex_);
    ++opened[std::string(key)];
    std::unique_ptr<zarr::StoredFile> file = FolderStore::open(key);
    return file ? std::make_unique<CountingFile>(std::move(file), *this) : nullptr;
  }

  void publish(std::string_view temporary, std::string_view key) const override {
    before_replacing(key);
    FolderStore::publish(temporary, key);
    const std::scoped_lock lock(mutex_);
    if (key.starts_with("c/")) ++replaced[std::string(key)];
  }

  void reset_counts() const {
    opened.clear();
    replaced.clear();
    bytes_read = 0;
  }

  // Of chunks only.
  mutable std::map<std::string, int> opened;
  mutable std::map<std::string, int> replaced;
  mutable std::size_t bytes_read = 0;
  std::function<void(std::string_view)> before_replacing = [](std::string_view) {};

 private:
  class CountingFile final : public zarr::StoredFile {
   public:
    CountingFile(std::unique_ptr<zarr::StoredFile> file, const CountingStore& store)
        : file_(std::move(file)), store_(store) {}
    [[nodiscard]] zarr::Stamp stamp() const override { return file_->stamp(); }
    void read(std::int64_t offset, std::span<std::byte> to) const override {
      file_->read(offset, to);
      const std::scoped_lock lock(store_.mutex_);
      store_.bytes_read += to.size();
    }

   private:
    std::unique_ptr<zarr::StoredFile> file_;
    const CountingStore& store_;
  };

  mutable std::mutex mutex_;
};

Numbers counting(std::int64_t count, std::int64_t first = 0) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

zarr::Feed feed(const Numbers& numbers) {
  return zarr::Feed::of(ScalarKind::i64, std::as_bytes(std::span(numbers)));
}

Numbers read_from(const ir::Source& source, std::int64_t first, std::int64_t count) {
  Numbers numbers(count);
  source.read(first, count, std::as_writable_bytes(std::span(numbers)).data(), ir::in_turn);
  return numbers;
}

Numbers block_ends(const ir::Source& source) {
  Numbers ends = {source.block_end(0)};
  while (ends.back() < source.length()) ends.push_back(source.block_end(ends.back()));
  return ends;
}

pid_t in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

class ZarrStore : public ::testing::Test {
 protected:
  /// Of int64, with the fill value -1.
  void create(ZarrOptions options) {
    options.kind = ScalarKind::i64;
    options.fill_value = Value(-1);
    options.overwrite = true;
    create_zarr(folder_.path(), options);
  }

  void create_counting(const ZarrOptions& options) {
    create(options);
    write({}, counting(zarr::volume_of(options.shape)));
    store_->reset_counts();
  }

  void write(const Subscripts& where, const Numbers& numbers) {
    zarr::assign(store_, where, feed(numbers), {});
  }
  std::int64_t append(const Numbers& numbers) { return zarr::append(store_, 0, feed(numbers), {}); }

  std::shared_ptr<zarr::Reader> reader(const Subscripts& where = {}) {
    const zarr::Array array = zarr::load_array(store_);
    return std::make_shared<zarr::Reader>(array, array.metadata.fields[0],
                                          zarr::resolve("", where, array.metadata.shape));
  }

  Numbers read(const Subscripts& where = {}) {
    const auto source = zarr::source_of(reader(where));
    return read_from(*source, 0, source->length());
  }

  TemporaryFolder folder_;
  std::shared_ptr<CountingStore> store_ = std::make_shared<CountingStore>(folder_.path());
};

TEST_F(ZarrStore, OnlyAPartialWriteReadsItsChunk) {
  create_counting({.shape = {10}, .chunks = {9}});
  write({}, counting(10, 10));
  EXPECT_THAT(store_->opened, IsEmpty());
  write({{1, 10}}, counting(9, 21));
  EXPECT_THAT(store_->opened, ElementsAre(Pair("c/0", 1)));
  EXPECT_THAT(read(), ElementsAre(10, 21, 22, 23, 24, 25, 26, 27, 28, 29));
}

TEST_F(ZarrStore, AnIndexOrAStepCoversAChunkOfExtentOne) {
  create_counting({.shape = {3, 10}, .chunks = {1, 10}});
  write({{.start = 0, .is_index = true}, {0, 10}}, counting(10));
  write({{.step = 2}}, counting(20));
  EXPECT_THAT(store_->opened, IsEmpty());
  EXPECT_THAT(store_->replaced, ElementsAre(Pair("c/0/0", 2), Pair("c/2/0", 1)));
}

TEST_F(ZarrStore, PartsThatEndInsideChunksStillMakeTotalWrites) {
  create({.shape = {1030, 2000}, .chunks = {100, 1500}, .compressor = ZarrCompressor::none});
  const Numbers numbers = counting(980 * 2000);
  zarr::Feed parts = feed(numbers);
  parts.run = [&](std::int64_t length, const zarr::Feed::Take& take) {
    ASSERT_LT(length, parts.length);
    for (std::int64_t first = 0; first < parts.length; first += length)
      take(std::as_bytes(std::span(numbers).subspan(first, std::min(length, parts.length - first))));
  };
  zarr::assign(store_, {{50}}, parts, {});
  EXPECT_THAT(store_->opened, ElementsAre(Pair("c/0/0", 1), Pair("c/0/1", 1)));
  EXPECT_THAT(store_->replaced, Each(Pair(::testing::_, 1)));
  EXPECT_TRUE(read({{50}}) == numbers);
}

TEST_F(ZarrStore, AWholeReadHasNoBufferForTheBoundaryChunk) {
  using enum ZarrCompressor;
  for (const ZarrCompressor compressor : {none, zstd, gzip, blosc}) {
    create_counting({.shape = {10}, .chunks = {9}, .compressor = compressor});
    const auto buffer_after_reading = [&](const Subscripts& where, const Numbers& expected) {
      const auto used = reader(where);
      EXPECT_EQ(read_from(*zarr::source_of(used), 0, std::ssize(expected)), expected);
      std::size_t size = 0;
      used->workspaces().lend([&](zarr::Workspace& workspace) { size = workspace.items.capacity(); });
      return size;
    };
    EXPECT_EQ(buffer_after_reading({}, counting(10)), 0);
    EXPECT_EQ(buffer_after_reading({{.step = 4}}, {0, 4, 8}), 9 * sizeof(std::int64_t));
  }
}

TEST_F(ZarrStore, UntouchedChunksAreNotOpenedAndOthersOnce) {
  create_counting({.shape = {4, 9}, .chunks = {4, 2}});
  EXPECT_THAT(read_from(*zarr::source_of(reader({{}, {.step = 4}})), 1, 9),
              ElementsAre(4, 8, 9, 13, 17, 18, 22, 26, 27));
  EXPECT_THAT(store_->opened, ElementsAre(Pair("c/0/0", 1), Pair("c/0/2", 1), Pair("c/0/4", 1)));
}

TEST_F(ZarrStore, OfAShardOnlyTheIndexAndTheWantedChunksAreRead) {
  create_counting({.shape = {38}, .chunks = {4}, .compressor = ZarrCompressor::none, .shards = {20}});
  EXPECT_EQ(read({{4, 12}}), counting(8, 4));
  EXPECT_THAT(store_->opened, ElementsAre(Pair("c/0", 1)));
  EXPECT_EQ(store_->bytes_read, (5 * 16 + 4) + 2 * (32 + 4));
  store_->reset_counts();
  write({{20}}, counting(18));
  EXPECT_THAT(store_->opened, IsEmpty());
}

TEST_F(ZarrStore, ABlockIsASlabOrOnceReorderedAChunk) {
  create_counting({.shape = {2, 3, 5}, .chunks = {1, 2, 3}});
  const auto source = zarr::source_of(reader());
  EXPECT_THAT(block_ends(*source), ElementsAre(10, 15, 25, 30));
  const auto reordered = source->reordered();
  EXPECT_THAT(block_ends(*reordered), ElementsAre(6, 10, 13, 15, 21, 25, 28, 30));
  EXPECT_THAT(read_from(*reordered, 0, 15), ElementsAre(0, 1, 2, 5, 6, 7, 3, 4, 8, 9, 10, 11, 12, 13, 14));
  EXPECT_EQ(zarr::source_of(reader({{}, {}, {0, 3}}))->reordered(), nullptr);
  EXPECT_EQ(zarr::source_of(reader({{0, 1}}))->tiling(), zarr::source_of(reader({{1, 2}}))->tiling());
  EXPECT_NE(zarr::source_of(reader({{}, {}, {0, 4}}))->tiling(),
            zarr::source_of(reader({{}, {}, {1, 5}}))->tiling());
}

TEST_F(ZarrStore, AHugeSlabIsCutIntoRunsOfRows) {
  create({.shape = {100, 1 << 20}, .chunks = {80, 1000}});
  EXPECT_THAT(block_ends(*zarr::source_of(reader())), ElementsAre(32 << 20, 64 << 20, 80 << 20, 100 << 20));
}

TEST_F(ZarrStore, AnyRangeOfASourceAgreesWithTheWhole) {
  std::mt19937 random(1);
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  for (int round = 0; round < 60; ++round) {
    ZarrOptions options{.format = 2 + round / 3 % 2,
                        .compressor = std::array{ZarrCompressor::none, ZarrCompressor::zstd,
                                                 ZarrCompressor::blosc}[round % 3],
                        .order = round % 4 == 0 ? ZarrOrder::fortran : ZarrOrder::c};
    Subscripts where;
    for (std::int64_t axis = below(3); axis >= 0; --axis) {
      options.shape.push_back(3 + below(6));
      options.chunks.push_back(1 + below(5));
      where.push_back({below(3), {}, 1 + below(2)});
    }
    create_counting(options);
    const auto source = zarr::source_of(reader(where));
    const Numbers in_order = read(where);
    for (const auto& form : {source, source->reordered()}) {
      if (!form) continue;
      const Numbers whole = read_from(*form, 0, form->length());
      ASSERT_TRUE(std::ranges::is_permutation(whole, in_order));
      for (int trial = 0; trial < 8; ++trial) {
        const std::int64_t first = below(form->length());
        const std::int64_t count = below(form->length() - first + 1);
        ASSERT_THAT(read_from(*form, first, count), ElementsAreArray(&whole[first], count));
      }
    }
  }
}

TEST_F(ZarrStore, AChunkThatChangesBetweenTwoReadingsIsAnError) {
  for (const ZarrCompressor compressor : {ZarrCompressor::none, ZarrCompressor::zstd}) {
    create({.shape = {6}, .chunks = {2}, .compressor = compressor});
    write({{0, 4}}, counting(4));
    const auto source = zarr::source_of(reader());
    read_from(*source, 0, 6);
    write({}, {0, 1, 2, 7, 8, 9});
    EXPECT_THAT(read_from(*source, 1, 1), ElementsAre(1));
    EXPECT_THAT([&] { read_from(*source, 3, 1); },
                fails_with(ErrorCode::io, "c/1: it changed while it was being read"));
    EXPECT_THAT([&] { read_from(*source, 4, 1); }, fails_with(ErrorCode::io, "c/2: it changed"));
  }
}

TEST_F(ZarrStore, ShrinkingRefillsTheEdgeAndRemovesWhatIsOutside) {
  create_counting({.shape = {3, 5}, .chunks = {2, 2}});
  zarr::resize(store_, {4, 1}, {});
  EXPECT_THAT(store_->list(),
              ::testing::UnorderedElementsAre("zarr.json", ".spotweld.lock", "c/0/0", "c/1/0"));
  zarr::resize(store_, {4, 3}, {});
  EXPECT_THAT(read(), ElementsAre(0, -1, -1, 5, -1, -1, 10, -1, -1, -1, -1, -1));
}

TEST_F(ZarrStore, AnAppendThatFailsLeavesTheFilesAsTheyWere) {
  create_counting({.shape = {3}, .chunks = {2}});
  const std::string boundary = file_contents(folder_.path() / "c/1");
  store_->before_replacing = [](std::string_view key) {
    if (key == "c/3") throw Error(ErrorCode::io, "c/3", "the disk is full");
  };
  EXPECT_THAT([&] { append(counting(5)); }, fails_with(ErrorCode::io, "the disk is full"));
  EXPECT_EQ(read(), counting(3));
  EXPECT_EQ(file_contents(folder_.path() / "c/1"), boundary);
  EXPECT_THAT(store_->list(), ::testing::UnorderedElementsAre("zarr.json", ".spotweld.lock", "c/0", "c/1"));
}

TEST_F(ZarrStore, ValuesThatAreNotAsManyAsPromisedAreAnError) {
  create_counting({.shape = {3}, .chunks = {2}});
  const Numbers numbers = counting(4);
  for (const std::int64_t promised : {3, 5}) {
    zarr::Feed values = feed(numbers);
    values.length = promised;
    EXPECT_THAT([&] { zarr::append(store_, 0, values, {}); },
                fails_with(ErrorCode::invalid_value, "their number changed"));
  }
  EXPECT_EQ(read(), counting(3));
}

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
    for (std::int64_t round = 0;; ++round) zarr::assign(store_, {}, ir::Scalar::of(round), {}, {});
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

class ZarrSnapshot : public ZarrStore {
 protected:
  std::shared_ptr<zarr::Snapshot> take(const Subscripts& where = {}) {
    return zarr::Snapshot::take(*store_, where);
  }

  static std::shared_ptr<const ir::Source> source(const zarr::Snapshot& snapshot) {
    const zarr::Array array = snapshot.array();
    return zarr::source_of(
        std::make_shared<zarr::Reader>(array, array.metadata.fields[0], snapshot.region()));
  }

  static Numbers values(const zarr::Snapshot& snapshot) {
    return read_from(*source(snapshot), 0, zarr::volume_of(snapshot.region().counts));
  }

  [[nodiscard]] std::size_t saved_count() const {
    const std::filesystem::path scratch = folder_.path() / ".spotweld.scratch";
    if (!std::filesystem::exists(scratch)) return 0;
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(scratch),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  }
};

TEST_F(ZarrSnapshot, SavesEachCoveredFileOnceAndOnlyWhileItLives) {
  create_counting({.shape = {8}, .chunks = {2}});
  auto first = take({{1, 4}});
  auto second = take({{3, 8, 4}});
  write({}, counting(8, 10));
  write({}, counting(8, 20));
  EXPECT_EQ(saved_count(), 3);
  EXPECT_THAT(values(*first), ElementsAre(1, 2, 3));
  first.reset();
  EXPECT_EQ(saved_count(), 2);
  EXPECT_THAT(values(*second), ElementsAre(3, 7));
  second.reset();
  EXPECT_FALSE(std::filesystem::exists(folder_.path() / ".spotweld.scratch"));
}

TEST_F(ZarrSnapshot, AReadThatSpansAnOverwriteGoesOnUnlessAnotherProcessDidIt) {
  for (const Numbers& shards : {Numbers{}, Numbers{2}}) {
    create_counting({.shape = {4}, .chunks = {2}, .shards = shards});
    const auto own = source(*take());
    EXPECT_THAT(read_from(*own, 0, 2), ElementsAre(0, 1));
    create({.shape = {4}, .chunks = {2}});
    EXPECT_THAT(read_from(*own, 2, 2), ElementsAre(2, 3));

    const auto other = source(*take());
    EXPECT_THAT(read_from(*other, 0, 2), ElementsAre(-1, -1));
    ASSERT_EQ(status_of(in_child([&] { create_counting({.shape = {4}, .chunks = {2}}); })), 0);
    EXPECT_THAT([&] { read_from(*other, 2, 2); }, fails_with(ErrorCode::io, "it has been overwritten"));
  }
}

TEST_F(ZarrSnapshot, IsLostOnlyIfAnotherProcessChangesItsOwnElements) {
  // The larger array has too many files to be stamped.
  for (const std::int64_t length : {8, 8000}) {
    create({.shape = {length - 1}, .chunks = {4}});
    write({{0, 4}}, counting(4));
    const auto even = take({{.step = 2}});
    const auto odd = take({{1, {}, 2}});
    const auto change_odd = [&] {
      write({{1, 4, 2}}, {10, 30});
      append({5});
    };
    ASSERT_EQ(status_of(in_child(change_odd)), 0);
    Numbers expected(length / 2, -1);
    expected[0] = 0;
    expected[1] = 2;
    EXPECT_EQ(values(*even), expected);
    // What this write would save is the other process's.
    write({{0, 4}}, counting(4, 50));
    EXPECT_EQ(values(*even), expected);
    EXPECT_THAT([&] { values(*odd); }, fails_with(ErrorCode::io, "another process has changed it"));
  }
}

TEST_F(ZarrSnapshot, IsLostOnceTheLogNoLongerReachesBackToIt) {
  create_counting({.shape = {4}, .chunks = {2}});
  const auto watched = take({{0, 2}});
  const auto idle = take({{0, 2}});
  const std::vector<zarr::Change> elsewhere(zarr::kLogCapacity * 2 / 3, {1, {{3}, {1}, {1}}});
  for (int round = 0; round < 2; ++round) {
    zarr::append_to_log(*store_, 1, elsewhere);
    EXPECT_THAT(values(*watched), ElementsAre(0, 1));
  }
  EXPECT_THAT([&] { values(*idle); }, fails_with(ErrorCode::io, "too often to trace"));
  EXPECT_LE(store_->stamp(zarr::kLockKey).size, 32 * (zarr::kLogCapacity + 1));
}

TEST_F(ZarrSnapshot, ADamagedLogIsStartedAnew) {
  create_counting({.shape = {4}, .chunks = {2}});
  folder_.write(zarr::kLockKey, std::string(100, 'x'));
  const auto before = take();
  write({}, counting(4, 10));
  EXPECT_EQ(values(*before), counting(4));
  EXPECT_EQ(values(*take()), counting(4, 10));
}

TEST_F(ZarrSnapshot, AForkedChildLeavesItsParentsSavedFilesAlone) {
  create_counting({.shape = {4}, .chunks = {2}});
  auto before = take({{0, 2}});
  write({}, counting(4, 10));
  const auto read_drop_and_write = [&] {
    if (values(*before) != counting(2)) _exit(2);
    before.reset();
    write({{2}}, {7, 8});
  };
  EXPECT_EQ(status_of(in_child(read_drop_and_write)), 0);
  EXPECT_EQ(values(*before), counting(2));
}

TEST_F(ZarrSnapshot, NeverShowsHalfOfAWrite) {
  constexpr std::int64_t kLength = 12;
  create({.shape = {kLength}, .chunks = {1}});
  std::atomic<bool> is_done = false;
  const std::jthread writer([&] {
    for (std::int64_t round = 0; round < 40; ++round) {
      if (round % 8 == 7) create({.shape = {kLength}, .chunks = {1}});
      zarr::assign(store_, {}, ir::Scalar::of(round), {}, {});
    }
    is_done = true;
  });
  while (!is_done) {
    const auto snapshot = take();
    const Numbers numbers = values(*snapshot);
    ASSERT_THAT(numbers, Each(numbers[0]));
    ASSERT_EQ(values(*snapshot), numbers);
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
    zarr::assign(store_, {{index, index + 1}}, ir::Scalar::of(old + 1), {zarr::Read{snapshot}}, {});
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

TEST(ZarrRegion, OverlapsAndCoversAsItsIndicesDo) {
  std::vector<std::pair<zarr::Region, std::uint64_t>> regions;
  for (std::int64_t number = 0; number < 6 * 4 * 5; ++number) {
    const zarr::Region region{{number % 6}, {1 + number / 6 % 4}, {number / 24}};
    std::uint64_t indices = 0;
    for (std::int64_t point = 0; point < region.counts[0]; ++point)
      indices |= std::uint64_t{1} << region.index(0, point);
    regions.emplace_back(region, indices);
  }
  for (const auto& [one, indices] : regions) {
    for (std::int64_t place = 0; place < 8; ++place)
      ASSERT_EQ(zarr::covers(one, {3}, {place}), (indices >> 3 * place & 7) != 0);
    for (const auto& [other, other_indices] : regions) {
      const bool do_overlap = (indices & other_indices) != 0;
      if (do_overlap || one.steps[0] == 1 || other.steps[0] == 1) {
        ASSERT_EQ(zarr::overlap(one, other), do_overlap);
      }
    }
  }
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
}  // namespace spotweld::testing

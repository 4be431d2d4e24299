// What a lazy read gives once its array has been written.

#include <algorithm>
#include <atomic>
#include <thread>

#include "runtime/io/zarr/store/path_lock.h"
#include "tests/runtime/io/zarr_store_fixture.h"

namespace spotweld::testing::stores {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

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
      zarr::assign(store_, {}, ScalarKind::i64, ir::Scalar::of(round), {}, {});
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

}  // namespace
}  // namespace spotweld::testing::stores

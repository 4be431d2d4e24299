// What reading and writing ask of the store.

#include <algorithm>
#include <array>
#include <random>

#include "tests/runtime/io/zarr_store_fixture.h"

namespace spotweld::testing::stores {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;
using ::testing::Pair;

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

TEST_F(ZarrStore, AHugeSlabIsOneBlock) {
  create({.shape = {100, 1 << 20}, .chunks = {80, 1000}});
  EXPECT_THAT(block_ends(*zarr::source_of(reader())), ElementsAre(80 << 20, 100 << 20));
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

}  // namespace
}  // namespace spotweld::testing::stores

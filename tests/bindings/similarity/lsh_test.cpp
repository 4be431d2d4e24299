#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;
using RowPair = std::tuple<std::int64_t, std::int64_t>;
using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t kNone = SetSignatures::kNoHash;

SPOTWELD_ON_EVERY_BACKEND(Lsh);

Lazy<SetSignatures> stored_lazily(Words words, std::int64_t samples) {
  const auto owner = std::make_shared<const Words>(std::move(words));
  return lazy(
      SetSignatures({ScalarKind::u32, {std::ssize(*owner) / samples, samples}, {owner, owner->data()}}));
}

Lazy<Signatures> weighted_rows() {
  return WeightedMinHash(3, 4)(csr(array<int>({0, 2, 4, 4, 6, 6}), array<int>({0, 2, 0, 2, 0, 2}),
                                   array<float>({1, 3, 0.01F, 0.3F, 1, 3}), {5, 3}));
}

TEST_P(Lsh, JaccardIsTheShareOfSamplesThatAgree) {
  const auto sets = stored_lazily({1, 2, 3, kNone, 1, 2, 9, kNone, kNone, kNone, kNone, kNone}, 4);
  EXPECT_THAT(run(jaccard(sets, array<RowPair>({{0, 1}, {1, 1}, {0, 2}, {2, 0}, {2, 2}}))),
              ElementsAre(0.75, 1, 0, 0, 0));
  EXPECT_THAT(run(jaccard(stored_lazily({1, 0, 0, 0}, 4), sets, array<RowPair>({{0, 1}}))),
              ElementsAre(0.25));
  // Rows 0 and 1 draw the same columns three times, but never the same t.
  EXPECT_THAT(run(jaccard(weighted_rows(), array<RowPair>({{0, 3}, {0, 1}, {2, 4}}))), ElementsAre(1, 0, 0));
}

TEST_P(Lsh, MisfitsAreNamed) {
  const auto sets = stored_lazily({1, 2, 3, 4}, 2);
  const auto pairs = array<RowPair>({{0, 0}, {1, 2}});
  expect_error(jaccard(sets, pairs), ErrorCode::out_of_range, "jaccard: pair 1 has row 2, outside 0..1");
  expect_error(jaccard(sets, stored_lazily({1, 2, 3}, 1), pairs), ErrorCode::invalid_value,
               "have 2 and 1 samples");
  expect_error(band_keys(sets, {3, 1}), ErrorCode::invalid_value, "3 bands of 1 samples do not fit");
  expect_error(lsh_candidates(sets, {1, 0}), ErrorCode::invalid_value, "1 bands of 0 samples do not fit");
  expect_error(lsh_clusters(sets, 0.5, Bands{0, 1}), ErrorCode::invalid_value, "0 bands of 1 samples");
  expect_error(band_keys(tuple(array<std::uint32_t>({1}), std::int64_t{2}, std::int64_t{1}), {1, 1}),
               ErrorCode::invalid_value, "1 words are not 2 rows of 1 samples");
  EXPECT_THAT([&] { jaccard(sets, weighted_rows(), pairs); },
              fails_with(ErrorCode::type_mismatch, "do not compare"));
  EXPECT_THAT([&] { lsh_clusters(pairs); }, fails_with(ErrorCode::type_mismatch, "must be signatures"));
  EXPECT_THAT([&] { lsh_clusters(sets, NAN); }, fails_with(ErrorCode::invalid_value, "the threshold is nan"));
}

TEST(LshBands, TheBalancedOnesAreDatasketchs) {
  EXPECT_EQ(lsh_bands(0.5, 128), (Bands{25, 5}));
  EXPECT_EQ(lsh_bands(0.8, 128), (Bands{9, 13}));
  EXPECT_EQ(lsh_bands(0.3, 16), (Bands{8, 2}));
  EXPECT_EQ(lsh_bands(0.9, 64), (Bands{3, 21}));
  EXPECT_EQ(lsh_bands(0, 9), (Bands{9, 1}));
  EXPECT_EQ(lsh_bands(1, 9), (Bands{1, 9}));
  EXPECT_THAT([] { lsh_bands(1.5, 9); }, fails_with(ErrorCode::invalid_value, "1.5, outside 0..1"));
  EXPECT_THAT([] { lsh_bands(0.5, 0); }, fails_with(ErrorCode::invalid_value, "samples is 0"));
}

TEST(LshBands, ThoseForRecallFindPairsAboveTheThreshold) {
  for (int tenths = 0; tenths <= 9; ++tenths) {
    const Bands bands = lsh_bands(tenths / 10.0, 128, BandRule::recall);
    EXPECT_LE(bands.count * bands.size, 128);
    EXPECT_LE(std::pow(1 - std::pow((tenths + 1) / 10.0, bands.size), bands.count), 0.01);
  }
  EXPECT_EQ(lsh_bands(0.8, 128, BandRule::recall), (Bands{11, 10}));
  EXPECT_EQ(lsh_bands(0.2, 4, BandRule::recall), (Bands{4, 1}));
}

TEST(LshBands, ThoseForRecallFindPairsHalfwayFromAHighThresholdToOne) {
  for (const double threshold : {0.85, 0.9, 0.95, 0.99, 1.0}) {
    const Bands bands = lsh_bands(threshold, 128, BandRule::recall);
    EXPECT_LE(bands.count * bands.size, 128);
    EXPECT_LE(std::pow(1 - std::pow((threshold + 1) / 2, bands.size), bands.count), 0.01) << threshold;
  }
}

// Users have stored these, so they may never change.
TEST_P(Lsh, BandKeysKeepVersionOne) {
  const auto keys =
      run(band_keys(stored_lazily({1, 2, 3, 4, 5, kNone, kNone, kNone, kNone, kNone}, 5), {2, 2}));
  EXPECT_THAT(keys[0], ElementsAre(5823844796812131075ULL, 1932277005748065695ULL));
  EXPECT_THAT(keys[1], IsEmpty());
}

TEST_P(Lsh, EmptyRowsAndNoRows) {
  EXPECT_THAT(run(lsh_clusters(weighted_rows(), 0.5)), ElementsAre(0, 1, 2, 0, 4));
  EXPECT_THAT(run(lsh_candidates(weighted_rows(), {4, 1})), ElementsAre(RowPair(0, 3)));
  EXPECT_THAT(run(lsh_clusters(stored_lazily({}, 4), 0.5, Bands{2, 2})), IsEmpty());
  EXPECT_THAT(run(lsh_candidates(stored_lazily({}, 4), {2, 2})), IsEmpty());
}

TEST_P(Lsh, AgreesWithComparingEveryPair) {
  constexpr std::int64_t kRows = 90;
  constexpr std::int64_t kSamples = 7;
  for (const unsigned seed : {1, 2, 3}) {
    const std::vector<std::int64_t> drawn = random_integers(kRows * kSamples, 0, 3, seed);
    Words words(drawn.begin(), drawn.end());
    const auto row = [&](std::int64_t index) { return words.begin() + index * kSamples; };
    for (const int copy : {20, 50, 51}) std::copy_n(row(seed), kSamples, row(copy));
    const auto agreeing = [&](std::int64_t left, std::int64_t right, int start, int count) {
      return std::inner_product(row(left) + start, row(left) + start + count, row(right) + start, 0,
                                std::plus(), std::equal_to());
    };

    std::vector<std::int64_t> originals(kRows);
    for (std::int64_t i = 0; i < kRows; ++i) {
      while (agreeing(originals[i], i, 0, kSamples) < kSamples) ++originals[i];
    }
    std::vector<RowPair> candidates;
    std::vector<std::int64_t> groups(kRows);
    std::iota(groups.begin(), groups.end(), 0);
    for (std::int64_t low = 0; low < kRows; ++low) {
      for (std::int64_t high = low + 1; high < kRows; ++high) {
        if (agreeing(low, high, 0, 3) < 3 && agreeing(low, high, 3, 3) < 3) continue;
        if (originals[low] == low && (originals[high] == high || originals[high] == low))
          candidates.emplace_back(low, high);
        if (agreeing(low, high, 0, kSamples) < 5) continue;
        const auto [kept, lost] = std::minmax({groups[low], groups[high]});
        std::ranges::replace(groups, lost, kept);
      }
    }
    EXPECT_THAT(run(lsh_candidates(stored_lazily(words, kSamples), {2, 3})), ElementsAreArray(candidates));
    EXPECT_THAT(run(lsh_clusters(stored_lazily(words, kSamples), 5.0 / 7, Bands{2, 3}, Grouping::transitive)),
                ElementsAreArray(groups));
  }
}

TEST_P(Lsh, RowsAreJoinedAcrossStrangersInTheirBucket) {
  const auto rows = stored_lazily({7, 1, 1, 7, 2, 2, 7, 3, 3, 7, 2, 4}, 3);
  EXPECT_THAT(run(lsh_clusters(rows, 0.6, Bands{1, 1})), ElementsAre(0, 1, 2, 1));
}

TEST_P(Lsh, AChainInAnyOrderIsOneGroup) {
  // Each row agrees only with its two neighbours in the chain, in one sample each.
  Words words;
  for (std::uint32_t row = 0; row < 200; ++row) {
    const std::uint32_t place = row * 77 % 200;
    words.insert(words.end(), {place / 2, (place + 1) / 2});
  }
  EXPECT_THAT(run(lsh_clusters(stored_lazily(words, 2), 0.5, Bands{2, 1}, Grouping::transitive)), Each(0));
}

/// Each row matches just the one before it and the one after.
Lazy<SetSignatures> chain_in_order(std::uint32_t rows) {
  Words words;
  for (std::uint32_t row = 0; row < rows; ++row) words.insert(words.end(), {row / 2, (row + 1) / 2});
  return stored_lazily(words, 2);
}

TEST_P(Lsh, EveryOtherRowOfAChainStartsAStar) {
  const auto groups = run(lsh_clusters(chain_in_order(200), 0.5, Bands{2, 1}));
  for (std::int64_t row = 0; row < 200; ++row) ASSERT_EQ(groups[row], row - row % 2);
}

/// Rows in `families` families, all with the same first four words. Each other word is a row's own, or that
/// of one or two other rows, with a chance of `own` in 100.
Words crowd(std::int64_t rows, std::int64_t samples, std::int64_t families, std::int64_t own) {
  std::mt19937 random(1);
  Words words;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::uint32_t family = 1 + random() % families;
    words.insert(words.end(), 4, 0);
    for (std::int64_t sample = 4; sample < samples; ++sample)
      words.push_back(std::cmp_less(random() % 100, own) ? 1000 + random() % rows : family);
  }
  return words;
}

TEST_P(Lsh, InACrowdedBucketEachRowMatchesTheFirstOfItsGroup) {
  constexpr std::int64_t kSamples = 12;
  const std::int64_t rows = GetParam() == 0 || GetParam() == kOnGpu ? 100 : 900;
  for (const auto& [families, own] : {std::pair(3, 25), std::pair(40, 30), std::pair(1, 70)}) {
    const Words words = crowd(rows, kSamples, families, own);
    const auto matches = [&](std::int64_t one, std::int64_t other) {
      const std::uint32_t* const row = &words[one * kSamples];
      return std::inner_product(row, row + kSamples, &words[other * kSamples], 0, std::plus(),
                                std::equal_to()) >= 9;
    };
    const auto groups = context().evaluate(lsh_clusters(stored_lazily(words, kSamples), 0.75, Bands{6, 2}));
    std::int64_t removed = 0;
    std::int64_t missed = 0;
    for (std::int64_t row = 0; row < rows; ++row) {
      ASSERT_EQ(groups[groups[row]], groups[row]);
      ASSERT_TRUE(groups[row] <= row && matches(groups[row], row));
      const auto is_kept_match = [&](std::int64_t other) {
        return groups[other] == other && matches(other, row);
      };
      removed += groups[row] != row ? 1 : 0;
      missed +=
          groups[row] == row && std::ranges::any_of(std::views::iota(std::int64_t{0}, row), is_kept_match)
              ? 1
              : 0;
    }
    // With no families, the few rows that match meet only in the buckets that hold most rows.
    EXPECT_TRUE(families == 1 || missed * 20 <= removed) << families;
  }
}

/// How many rows the steps of a run took and gave.
std::int64_t work_of(const Profile& profile) {
  std::int64_t rows = 0;
  for (const StepProfile& step : profile.steps) rows += step.rows_in + step.rows_out;
  return rows;
}

/// `work_at` gives the work for so many rows.
void expect_linear(std::int64_t rows, const std::function<std::int64_t(std::int64_t)>& work_at) {
  EXPECT_LT(work_at(rows), 11 * work_at(rows / 10));
}

TEST(LshAtScale, AMillionIdenticalRowsHaveOneCandidateEach) {
  expect_linear(1'000'000, [](std::int64_t rows) {
    const auto same = stored_lazily(Words(rows * 4, 7), 4);
    Profile profile;
    const auto [candidates, groups] = Context({.memory_limit = 1 << 30})
                                          .evaluate({.profile = &profile}, lsh_candidates(same, {2, 2}),
                                                    lsh_clusters(same, 0.5, Bands{2, 2}));
    EXPECT_EQ(candidates.size(), rows - 1);
    EXPECT_EQ(std::ranges::count(groups, 0), rows);
    return work_of(profile);
  });
}

/// Expects `count` groups of equal size that have nearly all the rows, in little memory and few passes. There
/// are too many rows to compare all pairs.
void expect_families(Words words, std::int64_t samples, std::int64_t count) {
  const std::int64_t rows = std::ssize(words) / samples;
  Profile profile;
  const auto groups =
      Context({.memory_limit = 1000 * rows})
          .evaluate({.profile = &profile}, lsh_clusters(stored_lazily(std::move(words), samples), 0.75,
                                                        Bands{8, 2}, Grouping::transitive));
  std::vector<std::int64_t> sizes(rows);
  for (const std::int64_t group : groups) ++sizes[group];
  std::ranges::sort(sizes, std::greater());
  EXPECT_GE(std::accumulate(sizes.begin(), sizes.begin() + count, 0.0),
            count == 0 ? 0 : 0.99 * static_cast<double>(rows));
  EXPECT_LE(sizes[count], count == 0 ? 1 : 10);
  EXPECT_LE(sizes[0], count == 0 ? 1 : 1.1 * static_cast<double>(rows) / static_cast<double>(count));
  EXPECT_LT(work_of(profile), 3000 * rows);
}

// Every pair after the first row would pass, so each comparison leaves a pair that the profile counts.
TEST(LshAtScale, NearlyIdenticalRowsAreNotComparedInAllPairs) {
  expect_linear(50'000, [](std::int64_t rows) {
    Words words = {1, 2, 0, 0};
    for (std::uint32_t row = 1; row <= rows; ++row) words.insert(words.end(), {1, 2, 3, row});
    Profile profile;
    const auto groups =
        Context({.memory_limit = 1 << 28})
            .evaluate({.profile = &profile}, lsh_clusters(stored_lazily(words, 4), 0.75, Bands{2, 2}));
    EXPECT_EQ(std::ranges::count(groups, 1), rows);
    return work_of(profile);
  });
}

TEST(LshAtScale, AMillionNearCopiesNeedNotMatchTheirNeighbours) {
  Words words(16'000'000);
  // A row has up to four words of its own, so each matches some rows but few match all.
  std::mt19937 random(1);
  for (std::uint32_t row = 0; row < 1'000'000; ++row) {
    for (std::uint32_t left = 1 + random() % 4; left > 0; --left)
      words[16 * row + 4 + random() % 12] = row + 1;
  }
  expect_families(std::move(words), 16, 1);
}

TEST(LshAtScale, AChainOfAMillionIsDecidedInFewSteps) {
  Profile profile;
  const auto groups =
      evaluate({.profile = &profile}, lsh_clusters(chain_in_order(1'000'000), 0.5, Bands{2, 1}));
  for (std::int64_t row = 0; row < std::ssize(groups); ++row) ASSERT_EQ(groups[row], row - row % 2);
  for (const StepProfile& step : profile.steps) EXPECT_LT(step.runs, 1000) << step.name;
}

TEST(LshAtScale, StrangersThatShareABandAreNotComparedInAllPairs) {
  expect_families(crowd(300'000, 16, 1, 100), 16, 0);
}

TEST(LshAtScale, NorAreLargeFamiliesThatShareOne) { expect_families(crowd(200'000, 16, 4, 10), 16, 4); }

}  // namespace
}  // namespace spotweld::testing

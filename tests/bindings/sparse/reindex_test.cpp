#include <future>
#include <limits>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

SPOTWELD_ON_EVERY_BACKEND(Reindex);

TEST_P(Reindex, GivesPositionsOrMinusOne) {
  EXPECT_THAT(run(reindex(array<int>({30, -10, 20}), array<int>({20, 21, -10, 30, 20, -11, 31}))),
              ElementsAre(2, -1, 1, 0, 2, -1, -1));
  EXPECT_THAT(run(reindex(array<int>({}), array<int>({0, 1}))), ElementsAre(-1, -1));
  EXPECT_THAT(run(reindex(array<int>({1}), array<int>({}))), IsEmpty());
}

TEST_P(Reindex, ReadsSlicedAndStridedIds) {
  const std::vector<std::int64_t> keys = {10, 20, 30};
  const std::vector<std::int64_t> spaced = {30, 0, 10, 0};
  EXPECT_THAT(run(reindex(view(keys), view(std::span(keys).subspan(1)))), ElementsAre(1, 2));
  EXPECT_THAT(run(reindex(view(keys), view(spaced.data(), 2, 2))), ElementsAre(2, 0));
}

TEST_P(Reindex, ComparesIntegerTypesByValue) {
  constexpr auto kTop = std::numeric_limits<std::uint64_t>::max();
  EXPECT_THAT(run(reindex(array<std::int8_t>({-1, 44}), array<std::int64_t>({255, -1, 300, 44}))),
              ElementsAre(-1, 0, -1, 1));
  EXPECT_THAT(run(reindex(array<std::uint64_t>({kTop, 0}), array<std::int32_t>({-1, 0}))),
              ElementsAre(-1, 1));
  EXPECT_THAT(run(reindex(array<std::int64_t>({-1, 0}), array<std::uint64_t>({kTop, 0}))),
              ElementsAre(-1, 1));
  const auto extremes = array<std::int64_t>(
      {std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min()});
  EXPECT_THAT(run(reindex(extremes, extremes)), ElementsAre(0, 1));
}

TEST_P(Reindex, FindsEveryKeyWhateverTheirPattern) {
  const std::int64_t count = GetParam() == 0 ? 500 : 100'000;
  for (const std::int64_t step : {std::int64_t{3}, std::int64_t{-1009}, std::int64_t{1} << 32}) {
    const auto positions = context().evaluate(reindex(iota(count) * (2 * step), iota(2 * count + 2) * step));
    for (std::int64_t i = 0; i < 2 * count + 2; ++i)
      ASSERT_EQ(positions[i], i % 2 == 0 && i < 2 * count ? i / 2 : -1) << step;
  }
}

TEST_P(Reindex, ARepeatedKeyIsAnErrorEvenWithNoIds) {
  expect_error(reindex(array<int>({5, 7, 9, 7, 5}), array<int>({})), ErrorCode::invalid_value,
               "reindex: key 7 is repeated, at positions 1 and 3");
}

TEST_P(Reindex, AnAbsentIdCanBeAnErrorOrDropped) {
  const auto keys = array<int>({1, 2});
  const auto ids = array<int>({2, 8, 1, 9});
  expect_error(size(reindex(keys, ids, Missing::error)), ErrorCode::missing_key,
               "id 8, at position 1, is not among the keys");
  expect_error(reindex(keys, flatten(segments(array<int>({0, 4}), ids)), Missing::error),
               ErrorCode::missing_key, "id 8, at position 1,");
  EXPECT_THAT(run(reindex(keys, ids, Missing::drop)), ElementsAre(1, 0));
}

TEST_P(Reindex, AnIndexerIsBuiltOnceAndServesAnyContext) {
  for (const int far : {12, 1'000'000'000}) {
    const Indexer index(array<int>({far, 10}), context());
    const auto positions = reindex(index, array<int>({10, 11, far}));
    EXPECT_EQ(index.size(), 2);
    EXPECT_EQ(occurrences(explain(positions), "parallel for"), 1);
    EXPECT_THAT(evaluate(positions), ElementsAre(1, -1, 0));
    EXPECT_THAT(Context({.device = Device::interpreter}).evaluate(positions), ElementsAre(1, -1, 0));
  }
}

TEST_P(Reindex, FindsStrings) {
  const auto keys = array<std::string>({"AAAC-1", "", "gène", "AAAC"});
  const auto ids = array<std::string>({"AAAC", "gène", "AAAC-2", "", "AAAC-1"});
  EXPECT_THAT(run(reindex(keys, ids)), ElementsAre(3, 2, -1, 1, 0));
  EXPECT_THAT(run(reindex(Indexer(keys, context()), ids)), ElementsAre(3, 2, -1, 1, 0));
  EXPECT_THAT(run(reindex(array<std::string>({}), keys)), ElementsAre(-1, -1, -1, -1));
  EXPECT_THAT([&] { reindex(keys, iota(1)); }, fails_with(ErrorCode::type_mismatch, "must be a string"));
  EXPECT_THAT([&] { reindex(iota(1), keys); }, fails_with(ErrorCode::type_mismatch, "must be an integer"));
}

TEST_P(Reindex, AnErrorQuotesAString) {
  const auto refuse = [](const std::string& id, const std::string& shown) {
    expect_error(reindex(array<std::string>({"a"}), array<std::string>({"a", id}), Missing::error),
                 ErrorCode::missing_key, "id " + shown + ", at position 1, is not");
  };
  refuse("", "''");
  refuse("{0} {position}\ngène", "'{0} {position}\\x0agène'");
  refuse(std::string(47, 'x') + "è", "'" + std::string(47, 'x') + "...'");
  expect_error(reindex(array<std::string>({"b", "a", "b"}), array<std::string>({})), ErrorCode::invalid_value,
               "key 'b' is repeated, at positions 0 and 2");
}

TEST_P(Reindex, ANullIdIsAbsentAndANullKeyIsAnError) {
  const auto numbers = array<std::optional<int>>({7, std::nullopt, 0});
  const auto names = array<std::optional<std::string>>({"", std::nullopt});
  EXPECT_THAT(run(reindex(array<std::optional<int>>({0, 7}), numbers)), ElementsAre(1, -1, 0));
  EXPECT_THAT(run(reindex(array<std::string>({""}), names)), ElementsAre(0, -1));
  expect_error(reindex(array<int>({0, 7}), numbers, Missing::error), ErrorCode::missing_key,
               "id null, at position 1,");
  expect_error(reindex(array<int>({0}), numbers, Missing::error), ErrorCode::missing_key,
               "id 7, at position 0");
  expect_error(reindex(numbers, array<int>({})), ErrorCode::invalid_value, "the key at position 1 is null");
  expect_error(reindex(names, names), ErrorCode::invalid_value, "the key at position 1 is null");
}

TEST_P(Reindex, ManyThreadsProbeOneIndexer) {
  std::vector<std::string> keys;
  for (int i = 0; i < 300; ++i) keys.push_back("cell-" + std::to_string(i));
  const Indexer index(view(keys), context());
  std::vector<std::future<void>> probes;
  for (int first = 0; first < 8; ++first) {
    probes.push_back(std::async(std::launch::async, [&, first, shared = context()] {
      const auto found = shared.evaluate(reindex(index, view(std::span(keys).subspan(first))));
      EXPECT_TRUE(std::ranges::equal(found, std::views::iota(first, 300)));
    }));
  }
  for (std::future<void>& probe : probes) probe.get();
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

SPOTWELD_ON_EVERY_BACKEND(Crop);

TEST_P(Crop, ClampsShiftsAndDropsEmptyRanges) {
  EXPECT_THAT(run(crop_ranges(array<int>({0, 1}), array<int>({2}), array<int>({6}), 4, 8)),
              FieldsAre(ElementsAre(0, 1), ElementsAre(0), ElementsAre(2)));
  const auto documents = segments(array<int>({0, 4, 4, 6}),
                                  zip(array<int>({7, 0, 5, 5, 8, 3}), array<int>({12, 4, 6, 5, 9, 20})));
  EXPECT_THAT(run(crop_ranges(documents, 4, 8)),
              FieldsAre(ElementsAre(0, 2, 2, 3), ElementsAre(3, 1, 0), ElementsAre(4, 2, 4)));
  EXPECT_THAT(run(crop_ranges(crop_ranges(documents, 4, 8), 3, 3)),
              FieldsAre(ElementsAre(0, 0, 0, 0), IsEmpty(), IsEmpty()));
  EXPECT_THAT(run(crop_ranges(documents, array<int>({11, 0, 19}), 99)),
              FieldsAre(ElementsAre(0, 1, 1, 2), ElementsAre(0, 0), ElementsAre(1, 1)));
}

TEST_P(Crop, AWindowMayBeWiderThanTheRangesType) {
  const auto documents =
      segments(array<int>({0, 1}), zip(array<std::uint8_t>({2}), array<std::uint8_t>({200})));
  EXPECT_THAT(run(crop_ranges(documents, 100, std::int64_t{1} << 40)),
              FieldsAre(ElementsAre(0, 1), ElementsAre(0), ElementsAre(100)));
  EXPECT_THAT(run(crop_ranges(documents, -5, 10)),
              FieldsAre(ElementsAre(0, 1), ElementsAre(7), ElementsAre(15)));
  EXPECT_THAT(run(crop_ranges(documents, 258, 300)).begins, IsEmpty());
  expect_error(crop_ranges(documents, -100, 200), ErrorCode::out_of_range, "wider than u8 holds");
}

TEST_P(Crop, TakesItsOwnResultAndTheWholeUnsignedRange) {
  constexpr auto kTop = ~std::uint64_t{0};
  const auto once = run(crop_ranges(array<std::size_t>({0, 1}), array<std::uint64_t>({1}),
                                    array<std::uint64_t>({kTop - 3}), 0, kTop));
  EXPECT_THAT(once.ends, ElementsAre(kTop - 3));
  EXPECT_THAT(run(crop_ranges(lazy(once), kTop - 5, kTop)).ends, ElementsAre(2));
}

TEST_P(Crop, BadWindowsAreErrors) {
  const auto none = array<int>({});
  expect_error(crop_ranges(array<int>({0}), none, none, 5, 4), ErrorCode::invalid_value,
               "crop_ranges: the window is [5, 4)");
  expect_error(crop_ranges(array<int>({0, 0, 0}), none, none, array<int>({0, 5}), 4),
               ErrorCode::invalid_value, "the window of document 1 is [5, 4)");
  expect_error(crop_ranges(array<int>({0, 0, 0}), none, none, array<int>({0}), 4), ErrorCode::invalid_value,
               "2 documents, but 1 windows");
}

TEST_P(Crop, ManyDocumentsEachWithAWindow) {
  const std::size_t count = GetParam() == 0 ? 200 : 20'000;
  std::vector<std::int64_t> offsets = {0};
  for (const std::int64_t size : random_integers(count, 0, 40, 1)) offsets.push_back(offsets.back() + size);
  const auto begins = random_integers(offsets.back(), 0, 100, 2);
  const auto ends = random_integers(offsets.back(), 0, 100, 3);
  const auto lows = random_integers(count, 0, 70, 4);
  const auto cropped =
      context().evaluate(crop_ranges(view(offsets), view(begins), view(ends), view(lows), view(lows) + 30));
  std::int64_t kept = 0;
  for (std::size_t document = 0; document < count; ++document) {
    ASSERT_EQ(cropped.offsets[document], kept);
    for (std::int64_t i = offsets[document]; i < offsets[document + 1]; ++i) {
      const std::pair<std::int64_t, std::int64_t> range(std::max<std::int64_t>(begins[i] - lows[document], 0),
                                                        std::min<std::int64_t>(ends[i] - lows[document], 30));
      if (range.second <= range.first) continue;
      ASSERT_EQ(std::pair(cropped.begins[kept], cropped.ends[kept]), range);
      ++kept;
    }
  }
  EXPECT_EQ(cropped.offsets[count], kept);
  EXPECT_EQ(cropped.ends.size(), kept);
}

}  // namespace
}  // namespace spotweld::testing

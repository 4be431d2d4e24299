#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

TEST(PushSlices, OnlyTheWantedPartOfAMapIsComputed) {
  const std::string text =
      "|v: vec[i64], a: i64| slice(result(for(v, appender[i64], |b, i, x| merge(b, x * i))), a, 2L)";
  EXPECT_EQ(count_in(text, "for(slice("), 1);
  expect_outcome(text, {"[5L, 6L, 7L, 8L]", "1L"}, "[6, 14]");
  expect_outcome(text, {"[5L, 6L, 7L, 8L]", "3L"}, "[24]");
}

TEST(PushSlices, AZipStillComparesItsLengths) {
  const std::string text = "|v: vec[i64], w: vec[i64]| slice(map(zip(v, w), |x| x.$0 + x.$1), 0L, 1L)";
  EXPECT_EQ(count_in(text, "slice("), 2);
  expect_outcome(text, {"[1L, 2L]", "[3L, 4L]"}, "[4]");
  for (const auto& [name, engine] : engines())
    EXPECT_THAT(outcome(*engine, ir::parse("|| slice(map(zip([1, 2], [3]), |x| x.$0 + x.$1), 0L, 1L)"), {}),
                ::testing::StartsWith("error: zip"))
        << name;
}

TEST(PushSlices, FiltersAndMapsThatMayFailStay) {
  EXPECT_EQ(count_in("|v: vec[i64]| slice(filter(v, |x| x > 0L), 1L, 2L)", "for(slice("), 0);
  EXPECT_EQ(count_in("|v: vec[i64]| slice(map(v, |x| 6L / x), 1L, 2L)", "for(slice("), 0);
}

TEST(FuseSiblings, ALoopWaitsForALaterOneOverItsInput) {
  const std::string text = R"(|v: vec[i64], n: i64| let kept = filter(v, |x| x > 0L);
      {sum(kept), result(for(kept, vecmerger[i64, +](map(rangeiter(0L, n, 1L), |x| x)), |b, i, x| merge(b, {x % n, x})))})";
  EXPECT_EQ(parallel_loops(text), 2);
  expect_outcome(text, {"[3L, -1L, 4L]", "2L"}, "{7, [4, 4]}");
}

}  // namespace
}  // namespace spotweld::testing

#include <cmath>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using Sample = std::pair<std::uint32_t, std::int32_t>;

SPOTWELD_ON_EVERY_BACKEND(WeightedSignatures);

std::vector<Sample> row_of(const Signatures& signatures, std::int64_t row) {
  std::vector<Sample> samples;
  samples.reserve(signatures.samples());
  for (std::int64_t i = 0; i < signatures.samples(); ++i)
    samples.emplace_back(signatures.k(row, i), signatures.t(row, i));
  return samples;
}

auto matrix(const std::vector<int>& indptr, const std::vector<int>& indices,
            const std::vector<float>& weights) {
  return csr(own(indptr), own(indices), own(weights), {indptr.size() - 1, 12});
}

// The expected samples are datasketch's. tests/cli compares with it at length.
TEST_P(WeightedSignatures, EqualsDatasketchAndLeavesTheInput) {
  const std::vector<float> weights = {1, 0, 3, 0.01F, 0.3F};
  const auto rows = csr(array<int>({0, 3, 5}), array<int>({0, 1, 2, 0, 2}), view(weights), {2, 3});
  const Signatures signatures = run(WeightedMinHash(3, 4, 1)(rows));
  EXPECT_THAT(row_of(signatures, 0), ElementsAre(Sample(0, 0), Sample(0, 0), Sample(2, 0), Sample(2, 1)));
  EXPECT_THAT(row_of(signatures, 1), ElementsAre(Sample(0, -1), Sample(2, -1), Sample(2, -1), Sample(2, -2)));
  EXPECT_EQ(signatures.data().back(), 0xFFFFFFFE);
  EXPECT_THAT(run(to_datasketch(lazy(signatures))),
              ElementsAre(0, 0, 0, 0, 2, 0, 2, 1, 0, -1, 2, -1, 2, -1, 2, -2));
  EXPECT_THAT(weights, ElementsAre(1, 0, 3, 0.01F, 0.3F));
}

TEST_P(WeightedSignatures, ARowWithNoPositiveWeightDrawsNoColumn) {
  const Signatures signatures = run(WeightedMinHash(9, 3)(matrix({0, 0, 2}, {1, 2}, {0, -0.0F})));
  for (const int row : {0, 1})
    EXPECT_THAT(row_of(signatures, row), ::testing::Each(Sample(Signatures::kNoColumn, 0)));
  EXPECT_EQ(run(WeightedMinHash(9, 3)(matrix({0}, {}, {}))).rows(), 0);
}

TEST_P(WeightedSignatures, ARepeatedColumnCountsOnceAtAnySampleCount) {
  for (const int samples : {1, 7, 33, 130}) {
    const Signatures signatures = run(
        WeightedMinHash(9, samples)(matrix({0, 3, 8}, {1, 4, 7, 7, 1, 4, 1, 7}, {3, 5, 9, 8, 1, 5, 2, 1})));
    EXPECT_EQ(row_of(signatures, 0), row_of(signatures, 1));
    EXPECT_EQ(signatures.data().size(), 4 * samples);
  }
}

TEST_P(WeightedSignatures, ABadEntryNamesItsRow) {
  const WeightedMinHash hash(9, 2);
  for (const float weight : {-1.0F, NAN, INFINITY}) {
    expect_error(hash(matrix({0, 1, 3}, {0, 4, 4}, {1, 2, weight})), ErrorCode::invalid_value,
                 "minhash: row 1 has weight");
  }
  expect_error(hash(matrix({0, 1, 1, 2}, {0, 9}, {1, 0})), ErrorCode::out_of_range,
               "minhash: row 2 has column 9, outside 0..8");
  EXPECT_THAT([] { WeightedMinHash(9, 0); }, fails_with(ErrorCode::invalid_value, "samples is 0"));
  EXPECT_THAT([&] { static_cast<void>(hash(array<int>({1}))); },
              fails_with(ErrorCode::type_mismatch, "must be a matrix"));
}

}  // namespace
}  // namespace spotweld::testing

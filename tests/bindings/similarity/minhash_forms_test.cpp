// The generators that have no table of variables. tests/cli/test_datasketch.py compares them at length.

#include <cstdint>
#include <tuple>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using IntPair = std::tuple<int, int>;

SPOTWELD_ON_EVERY_BACKEND(Sets);
SPOTWELD_ON_EVERY_BACKEND(Tokens);

auto three_sets() {
  return segments(array<int>({0, 5, 5, 6}), array<std::uint32_t>({0, 1, 4294967295, 123456789, 1, 7}));
}

TEST_P(Sets, EqualDatasketchsAffine32) {
  const SetSignatures signatures = run(MinHash(5, 1)(three_sets()));
  EXPECT_THAT(signatures.row(0), ElementsAre(550290313, 259017898, 3094946326, 630311759, 1013994432));
  EXPECT_THAT(signatures.row(1), Each(SetSignatures::kNoHash));
  EXPECT_THAT(signatures.row(2), ElementsAre(2895156981, 4294063463, 2768628649, 3539757139, 3452247292));
}

TEST_P(Sets, EqualDatasketchsLegacy) {
  const SetSignatures signatures = run(MinHash(5, 1, MinHashScheme::legacy)(three_sets()));
  EXPECT_THAT(signatures.row(0), ElementsAre(1773839268, 546169359, 689306818, 247633989, 3280529980));
  EXPECT_THAT(signatures.row(1), Each(SetSignatures::kNoHash));
  EXPECT_THAT(signatures.row(2), ElementsAre(3920665279, 3847911243, 211327689, 1654083064, 1696874699));
}

TEST_P(Sets, TakeAnyIntegersThatFit) {
  const auto sets = [](std::int64_t last) {
    return segments(array<int>({0, 0, 1}), array<std::int64_t>({last}));
  };
  const MinHash hash(37);
  EXPECT_THAT(run(hash(sets(7))).row(1), ElementsAreArray(run(hash(three_sets())).row(2)));
  expect_error(hash(sets(-1)), ErrorCode::out_of_range, "minhash: row 1 has hash -1");
  expect_error(hash(sets(4294967296)), ErrorCode::out_of_range, "minhash: row 1 has hash 4294967296");
  EXPECT_THAT([&] { static_cast<void>(hash(array<int>({1}))); },
              fails_with(ErrorCode::type_mismatch, "a set must"));
  EXPECT_THAT([] { MinHash(0); }, fails_with(ErrorCode::invalid_value, "samples is 0"));
}

auto token_rows(const std::vector<int>& offsets, const std::vector<std::uint64_t>& tokens,
                const std::vector<double>& weights) {
  return segments(own(offsets), zip(own(tokens), own(weights)));
}

// Users have stored these, so they may never change.
TEST_P(Tokens, KeepVersionOne) {
  const Signatures signatures = run(
      TokenMinHash(4, 1)(token_rows({0, 3, 4}, {0, 0xFFFFFFFFFFFFFFFF, 1ULL << 40, 5}, {30, 20, 40, 0.01})));
  EXPECT_THAT(signatures.data(),
              ElementsAre(2864342030, 2, 3075191850, 2, 2193675704, 1, 2864342030, 1, 4179981905, 4294967294,
                          4179981905, 4294967295, 4179981905, 4294967295, 4179981905, 4294967288));
}

TEST_P(Tokens, SumRepeatsAndSkipZeros) {
  const TokenMinHash hash(33);
  const Signatures signatures =
      run(hash(token_rows({0, 2, 6, 7}, {1, 4, 4, 9, 1, 4, 9}, {3, 5, 2, 0, 3, 3, 0})));
  EXPECT_THAT(signatures.data().first(66), ElementsAreArray(signatures.data().subspan(66, 66)));
  EXPECT_EQ(signatures.k(2, 32), Signatures::kNoColumn);
  EXPECT_THAT(run(hash(csr(array<int>({0, 2}), array<int>({1, 4}), array<int>({3, 5}), {1, 5}))).data(),
              ElementsAreArray(signatures.data().first(66)));
  expect_error(hash(token_rows({0, 0, 1}, {3}, {-1})), ErrorCode::invalid_value,
               "row 1 has weight -1 in column 3");
  EXPECT_THAT([&] { static_cast<void>(hash(three_sets())); },
              fails_with(ErrorCode::type_mismatch, "{token, weight}"));
}

TEST_P(Tokens, EstimateWeightedJaccard) {
  // The tokens differ only in their high halves. The least weights sum to 3, and the greatest to 10.
  const auto rows = token_rows({0, 2, 5}, {1ULL << 32, 2ULL << 32, 1ULL << 32, 2ULL << 32, 3ULL << 32},
                               {1, 6, 3.5, 2, 0.5});
  EXPECT_NEAR(run(jaccard(TokenMinHash(1024)(rows), array<IntPair>({{0, 1}})))[0], 0.3, 0.05);
}

TEST_P(Sets, StoredSignaturesOfBothKindsComeBack) {
  const SetSignatures plain = run(MinHash(3)(three_sets()));
  const Signatures weighted = run(TokenMinHash(3)(token_rows({0, 1}, {8}, {2})));
  EXPECT_THAT(plain.array().shape, ElementsAre(3, 3));
  EXPECT_THAT(weighted.array().shape, ElementsAre(1, 3, 2));
  EXPECT_EQ(run(lazy(SetSignatures(plain.array()))), plain);
  EXPECT_EQ(run(lazy(Signatures(weighted.array()))), weighted);
  EXPECT_THAT([&] { Signatures(plain.array()); }, fails_with(ErrorCode::type_mismatch, "(rows, samples, 2)"));
  EXPECT_THAT([&] { SetSignatures(weighted.array()); },
              fails_with(ErrorCode::type_mismatch, "shape (1, 3, 2)"));
}

}  // namespace
}  // namespace spotweld::testing

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using Hashes = std::vector<std::uint32_t>;

constexpr ShingleOptions kCharacters{ShingleUnit::character, 2};
constexpr ShingleOptions kOldWords{.version = 1};
constexpr ShingleOptions kOldCharacters{ShingleUnit::character, 2, 1};

AnyLazy as_bytes(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> offsets = {0};
  std::vector<std::uint8_t> bytes;
  for (const std::string& text : texts) {
    bytes.insert(bytes.end(), text.begin(), text.end());
    offsets.push_back(std::ssize(bytes));
  }
  return segments(array(offsets), array(bytes));
}

class Shingles : public OnEveryBackend {
 protected:
  static std::vector<Hashes> of(const AnyLazy& texts, ShingleOptions options = {}) {
    std::vector<Hashes> sets;
    for (const auto& set : context().evaluate(shingles(texts, options)))
      sets.emplace_back(set.begin(), set.end());
    return sets;
  }
};
INSTANTIATE_TEST_SUITE_P(On, Shingles, ::testing::Values(0, 128, 256, 512, kOnGpu), backend_name);

TEST_P(Shingles, HaveTheValuesOfVersionOne) {
  EXPECT_THAT(of(as_bytes({"The quick brown fox jumps over", "Hello, world!", "\xFF\x80 a"}), kOldWords),
              ElementsAre(Hashes({0x9CC1A2D7, 0x6E42F4A4}), Hashes({0xBA306812}), Hashes({0x6A4250E5})));
  EXPECT_THAT(of(as_bytes({"日本語。", "\x80\x80 A\xE3"}), kOldCharacters),
              ElementsAre(Hashes({0x18424682, 0x26A8ADE5, 0xF143B2EA}), Hashes({0xE76829D3, 0x9A09451E})));
}

TEST_P(Shingles, OfVersionOneIgnoreSeparatorsAndTheCaseOfAscii) {
  const auto sets =
      of(as_bytes({"one two three four five é", "  ONE_two\r\n\tThree...four\u00A0five\u3000é\u2009",
                   "one two three four five É", "one two three fourfive é"}),
         kOldWords);
  EXPECT_THAT(sets[0], SizeIs(2));
  EXPECT_EQ(sets[1], sets[0]);
  EXPECT_EQ(sets[2][0], sets[0][0]);
  EXPECT_NE(sets[2][1], sets[0][1]);
  EXPECT_THAT(sets[3], SizeIs(1));
}

TEST_P(Shingles, OfVersionTwoAreOfFoldedTextInEveryScript) {
  const auto sets =
      of(as_bytes({"fine strasse été 한 語 ガ ≮ \u1EAD",
                   "\uFB01ne\u2014STRAßE E\u0301TÉ \u1112\u1161\u11AB語\uFF76\uFF9E<\u0338 a\u0302\u0323"}),
         {.size = 1});
  EXPECT_THAT(sets[0], SizeIs(8));
  EXPECT_EQ(sets[1], sets[0]);
  const auto wide = context().evaluate(shingles64(as_bytes({"Hello, world!"})));
  EXPECT_THAT(wide[0], ElementsAre(0x1FE3F75DBA306812));
}

TEST_P(Shingles, AShortTextIsOneAndAnEmptyOneHasNone) {
  const auto sets = of(as_bytes({"a b", "b a", "", " ?! ", "a"}));
  EXPECT_THAT(sets, ElementsAre(SizeIs(1), SizeIs(1), IsEmpty(), IsEmpty(), SizeIs(1)));
  EXPECT_NE(sets[0], sets[1]);
  EXPECT_THAT(of(as_bytes({})), IsEmpty());
}

TEST_P(Shingles, DoNotDependOnWhereALongTextIsCut) {
  const std::string phrase = "Ab\u2003語 cde, ";
  for (const ShingleOptions options : {ShingleOptions(), kCharacters, kOldWords, kOldCharacters}) {
    std::string text;
    for (int repeat = 0; repeat < 320; ++repeat) text += phrase;
    const auto sets = of(as_bytes({text, text.substr(0, 3 * phrase.size())}), options);
    const std::size_t period = options.unit == ShingleUnit::word ? 3 : 6;
    ASSERT_THAT(sets[0], SizeIs(320 * period - options.size + 1));
    for (std::size_t i = 0; i < sets[0].size(); ++i) ASSERT_EQ(sets[0][i], sets[1][i % period]) << i;
  }
  const std::string long_word(4000, 'x');
  const auto words = of(as_bytes({long_word, "a " + long_word + " b"}), {.size = 1});
  EXPECT_THAT(words[1], ElementsAre(::testing::_, words[0].at(0), ::testing::_));
}

TEST_P(Shingles, OfStringsMakeOneGraphWithTheirGroups) {
  const auto texts = array<std::optional<std::string>>(
      {"the cat sat on the mat", std::nullopt, "a dog lay by the door", "The cat sat on the mat.", ""});
  EXPECT_EQ(of(texts)[0], of(as_bytes({"the cat sat on the mat"}))[0]);
  EXPECT_THAT(context().evaluate(lsh_clusters(MinHash(128)(shingles(texts)), 0.8)),
              ElementsAre(0, 1, 2, 0, 4));
}

TEST(ShingleHash, SeldomCollidesOnTextsThatDifferLittle) {
  std::string numbers;
  for (int number = 0; number < 100'000; ++number) numbers += std::to_string(number) + ' ';
  for (const std::int64_t size : {1, 5}) {
    const Vec<std::uint32_t> hashes = evaluate(shingles(as_bytes({numbers}), {.size = size}))[0];
    // About one pair of random hashes would collide, for each of the two levels.
    EXPECT_GE(std::set(hashes.begin(), hashes.end()).size() + 10, hashes.size());
  }
}

TEST(ShingleMisuse, IsNamed) {
  EXPECT_THAT([] { shingles(as_bytes({}), {.size = 0}); },
              fails_with(ErrorCode::invalid_value, "the size is 0"));
  EXPECT_THAT([] { shingles(array<int>({1})); }, fails_with(ErrorCode::type_mismatch, "vec[i8], not i32"));
}

}  // namespace
}  // namespace spotweld::testing

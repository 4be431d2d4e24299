// Arrow's bitmaps, read in place.

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

SPOTWELD_ON_EVERY_BACKEND(Bitmaps);

bool is_set(std::int64_t bit) { return bit % 3 == 0 || bit % 7 == 2; }

Value bitmap(std::int64_t offset, std::int64_t length) {
  const auto bytes = std::make_shared<std::vector<std::uint8_t>>((offset + length + 7) / 8);
  for (std::int64_t bit = 0; bit < offset + length; ++bit)
    (*bytes)[bit / 8] |= (is_set(bit) ? 1U : 0U) << (bit % 8);
  return Value::bitmap(bytes->data(), offset, length, bytes);
}

TEST_P(Bitmaps, AreReadAtEveryOffsetAndLength) {
  const Program program = context().compile(R"(|bits: vec[bool], flips: bool|
      let other = map(bits, |bit| !bit);
      {bits, map(rangeiter(len(bits) - 1L, -1L, -1L), |i| lookup(bits, i)),
       map(rangeiter(0L, len(bits), 1L), |i| lookup(slice(if(flips ^ (i % 2L == 0L), other, bits), i, 1L), 0L))})");
  for (std::int64_t offset = 0; offset < 10; ++offset) {
    for (const std::int64_t length : {0, 1, 4, 7, 8, 9, 16, 17, 31, 70}) {
      const Value results = program(bitmap(offset, length), true)[0];
      ASSERT_EQ(results[0].size(), length);
      for (std::int64_t i = 0; i < length; ++i) {
        EXPECT_EQ(results[0][i].as<bool>(), is_set(offset + i)) << offset << " + " << i;
        EXPECT_EQ(results[1][length - 1 - i].as<bool>(), is_set(offset + i));
        EXPECT_EQ(results[2][i].as<bool>(), is_set(offset + i) != (i % 2 == 1));
      }
    }
  }
}

TEST_P(Bitmaps, GiveAColumnItsNulls) {
  const std::vector<std::int32_t> numbers = {10, 11, 12, 13, 14, 15};
  const Value payloads = Value::view(ScalarKind::i32, numbers.data(), 6, sizeof(std::int32_t));
  const Program program = context().compile("|xs: vec[i32?]| sum(map(xs, |x| coalesce(x, 100)))");
  EXPECT_EQ(program(Value::with_validity(payloads, bitmap(1, 6)))[0].as<std::int32_t>(), 11 + 12 + 15 + 300);
}

}  // namespace
}  // namespace spotweld::testing

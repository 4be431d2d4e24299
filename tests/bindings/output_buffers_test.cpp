#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;

SPOTWELD_ON_EVERY_BACKEND(OutputBuffers);

AnyLazy applied(const std::string& text, const std::vector<AnyLazy>& arguments) {
  return compile(text).apply(arguments)[0];
}

TEST_P(OutputBuffers, TakeAResultAndNothingPastIt) {
  std::vector<std::int64_t> out(5, -1);
  const std::vector<OutputBuffer> buffers = {{out.data(), 4}};
  EXPECT_EQ(context().evaluate_into(iota(3) * 2, buffers), 3);
  EXPECT_THAT(out, ElementsAre(0, 2, 4, -1, -1));
  EXPECT_EQ(context().evaluate_into(filter(iota(8), [](auto x) { return x % 2 == 1; }), buffers), 4);
  EXPECT_THAT(out, ElementsAre(1, 3, 5, 7, -1));
  EXPECT_THAT([&] { context().evaluate_into(iota(5), buffers); },
              fails_with(ErrorCode::out_of_range, "5 elements, but buffer 0 has room for 4"));
  EXPECT_EQ(out[4], -1);
}

TEST_P(OutputBuffers, TakeEachFieldWithItsValidity) {
  std::array<std::int32_t, 3> numbers{};
  std::array<bool, 3> truths{};
  std::uint8_t validity = 0;
  const AnyLazy rows = applied("|v: vec[i64]| map(v, |x| {nullif(i32(x), 1), x > 0L})", {iota(3)});
  EXPECT_EQ(context().evaluate_into(
                rows, std::vector<OutputBuffer>{{numbers.data(), 3, &validity}, {truths.data(), 3}}),
            3);
  EXPECT_EQ(validity, 0b101);
  EXPECT_EQ(numbers[2], 2);
  EXPECT_THAT(truths, ElementsAre(false, true, true));
  EXPECT_THAT(
      [&] {
        context().evaluate_into(rows, std::vector<OutputBuffer>{{numbers.data(), 3}, {truths.data(), 3}});
      },
      fails_with(ErrorCode::invalid_value, "buffer 0 has no validity"));
  EXPECT_THAT([&] { context().evaluate_into(sum(iota(3)), {}); },
              fails_with(ErrorCode::type_mismatch, "but the result is i64"));
}

TEST(OutputBuffer, IsWrittenDirectlyIfTheSizeIsKnown) {
  constexpr std::int64_t kRows = 1'000'000;
  const Context context({.memory_limit = 100'000});
  std::vector<std::int64_t> doubled(kRows);
  std::vector<std::int64_t> totals(kRows);
  EXPECT_EQ(context.evaluate_into(zip(iota(kRows) * 2, scan(iota(kRows))),
                                  std::vector<OutputBuffer>{{doubled.data(), kRows}, {totals.data(), kRows}}),
            kRows);
  EXPECT_EQ(doubled.back(), 2 * (kRows - 1));
  EXPECT_EQ(totals.back(), kRows * (kRows - 1) / 2);
}

SPOTWELD_ON_EVERY_BACKEND(AppliedPrograms);

TEST_P(AppliedPrograms, FuseAndKeepTheirChecks) {
  const Program squares = compile("|v: vec[i64?]| let unused = assert(len(v) < 9L); map(v, |x| x * x)");
  const AnyLazy total = sum(squares.apply({squares.apply({iota(4)})[0]})[0]);
  EXPECT_EQ(run(total).non_null().as<std::int64_t>(), 98);
  EXPECT_EQ(occurrences(explain(total), "parallel for"), 1);
  expect_error(squares.apply({iota(9)})[0], ErrorCode::invalid_value, "assert");
  EXPECT_THAT([&] { static_cast<void>(squares.apply({lazy(1.5)})); },
              fails_with(ErrorCode::type_mismatch, "'v' is vec[i64?], but was given f64"));
}

}  // namespace
}  // namespace spotweld::testing

// Nulls, strings, checked arithmetic and plain numbers.

#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using std::nullopt;
using std::optional;
using std::string;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

struct Point {
  BOOST_HANA_DEFINE_STRUCT(Point, (int, x), (string, label));
};

SPOTWELD_ON_EVERY_BACKEND(Optionals);

TEST_P(Optionals, NeverTurnIntoZero) {
  std::vector<optional<std::int64_t>> numbers;
  std::vector<optional<bool>> are_small;
  std::int64_t total = 0;
  for (const std::int64_t number : random_integers(1000, 1, 100, 1)) {
    const bool is_valid = number % 3 != 0;
    numbers.push_back(is_valid ? optional(number) : nullopt);
    are_small.push_back(is_valid ? optional(number < 50) : nullopt);
    total += is_valid ? number : 0;
  }
  const auto column = view(numbers);
  for (int i = 0; i < 10; ++i) {
    const auto [summed, least, compared, zeros] =
        context().evaluate(sum(column), min(column), column < 50, count(column == 0));
    EXPECT_EQ(summed, total);
    EXPECT_EQ(least, 1);
    EXPECT_THAT(compared, ElementsAreArray(are_small));
    EXPECT_EQ(zeros, 0);
  }
}

TEST_P(Optionals, SpreadThroughOperatorsAndHideTheirPayloads) {
  const auto divisors = array<int>({4, 0, -1});
  const auto x = valid_when(divisors, divisors != 0);
  const auto [quotients, halves, roots, narrow, untyped] =
      run(8 / x, x * 0.5, sqrt(abs(x)), cast<std::uint8_t>(x), -AnyLazy(x) + optional<int>(1));
  EXPECT_THAT(quotients, ElementsAre(2, nullopt, -8));
  EXPECT_THAT(halves, ElementsAre(2.0, nullopt, -0.5));
  EXPECT_THAT(roots, ElementsAre(2.0, nullopt, 1.0));
  EXPECT_THAT(narrow, ElementsAre(4, nullopt, 255));
  EXPECT_THAT(untyped.as<Vec<optional<int>>>(), ElementsAre(-3, nullopt, 2));
}

TEST_P(Optionals, FollowThreeValuedLogic) {
  const auto truth = array<optional<bool>>({true, false, nullopt});
  const auto unknown = lazy(optional<bool>());
  const auto [both, either, negated, kept, picked] =
      run(truth && unknown, unknown || truth, !truth, filter(truth, [](auto x) { return x; }),
          if_else(truth, 1, 2));
  EXPECT_THAT(both, ElementsAre(nullopt, false, nullopt));
  EXPECT_THAT(either, ElementsAre(true, nullopt, nullopt));
  EXPECT_THAT(negated, ElementsAre(false, true, nullopt));
  EXPECT_THAT(kept, ElementsAre(true));
  EXPECT_THAT(picked, ElementsAre(1, 2, 2));
}

TEST_P(Optionals, AreMadeFoundAndReplaced) {
  const auto x = array<optional<std::int64_t>>({5, nullopt, -7});
  const auto [holes, filled, widened, still_null, dropped, positive] =
      run(is_null(x), coalesce(x, 0), coalesce(x, 0.5), coalesce(x, x), drop_nulls(x),
          if_else(x > 0, x, nullopt));
  EXPECT_THAT(holes, ElementsAre(false, true, false));
  EXPECT_THAT(filled, ElementsAre(5, 0, -7));
  EXPECT_THAT(widened, ElementsAre(5.0, 0.5, -7.0));
  EXPECT_THAT(still_null, ElementsAre(5, nullopt, -7));
  EXPECT_THAT(dropped, ElementsAre(5, -7));
  EXPECT_THAT(positive, ElementsAre(5, nullopt, nullopt));
  EXPECT_EQ(run(value_or_error(gather(x, 2))), -7);
  expect_error(value_or_error(x), ErrorCode::invalid_value, "the value is null (at element 1)");
}

TEST_P(Optionals, AreSkippedByReductions) {
  const auto x = array<optional<int>>({nullopt, 4, nullopt, 2});
  const auto none = array<optional<int>>({nullopt});
  EXPECT_THAT(run(mean(x), count(x), argmin(x), argmax(x), all(x > 1), scan(x)),
              FieldsAre(3.0, 2, 3, 1, true, ElementsAre(nullopt, 4, 4, 6)));
  EXPECT_THAT(run(sum(none), mean(none), count(none), argmin(none)), FieldsAre(nullopt, nullopt, 0, -1));
}

TEST_P(Optionals, HaveNullFields) {
  const auto points = array<optional<Point>>({Point{1, "a"}, nullopt});
  const auto [xs, labels, named] = run(points[&Point::x], get<1>(points), AnyLazy(points).field("x"));
  EXPECT_THAT(xs, ElementsAre(1, nullopt));
  EXPECT_THAT(labels, ElementsAre("a", nullopt));
  EXPECT_TRUE(named[1].is_null());
}

SPOTWELD_ON_EVERY_BACKEND(StringFunctions);

TEST_P(StringFunctions, ComparesByCodePoint) {
  const auto words = array<string>({"b", "", "é", "ab"});
  const auto [same, below, least, picked, tuples] =
      run(words == "b", string("b") > words, min(words, "b"), if_else(words == "", "none", words),
          zip(words, iota(4)) < std::tuple("b", std::int64_t{1}));
  EXPECT_THAT(same, ElementsAre(true, false, false, false));
  EXPECT_THAT(below, ElementsAre(false, true, false, true));
  EXPECT_THAT(least, ElementsAre("b", "", "b", "ab"));
  EXPECT_THAT(picked, ElementsAre("b", "none", "é", "ab"));
  EXPECT_THAT(tuples, ElementsAre(true, true, false, true));
}

TEST_P(StringFunctions, IsSearchedByCharacter) {
  const auto x = array<optional<string>>({"Ünï Code", nullopt, ""});
  const auto [length, bytes, starts, ends, has, place, part] =
      run(str::length(x), str::byte_length(x), str::starts_with(x, "Ü"), str::ends_with(x, "de"),
          str::contains("a b", x), str::find(x, "Co"), str::substring(x, 2, 3));
  EXPECT_THAT(length, ElementsAre(8, nullopt, 0));
  EXPECT_THAT(bytes, ElementsAre(10, nullopt, 0));
  EXPECT_THAT(starts, ElementsAre(true, nullopt, false));
  EXPECT_THAT(ends, ElementsAre(true, nullopt, false));
  EXPECT_THAT(has, ElementsAre(false, nullopt, true));
  EXPECT_THAT(place, ElementsAre(4, nullopt, -1));
  EXPECT_THAT(part, ElementsAre("ï C", nullopt, ""));
}

TEST_P(StringFunctions, IsSplitAndJoined) {
  const auto x = array<string>({"É a,,B", ""});
  const auto [pieces, words, joined, single] =
      run(str::split(x, ","), str::words(x), str::concat("<", str::lower_ascii(x), ">"),
          str::upper_ascii(AnyLazy(lazy("é x"))));
  EXPECT_THAT(pieces, ElementsAre(ElementsAre("É a", "", "B"), ElementsAre("")));
  EXPECT_THAT(words, ElementsAre(ElementsAre("É", "a,,B"), IsEmpty()));
  EXPECT_THAT(joined, ElementsAre("<É a,,b>", "<>"));
  EXPECT_EQ(single.text(), "é X");
}

TEST_P(StringFunctions, HasTheFunctionsOfSql) {
  const auto x = array<optional<string>>({"é 2024-02-29", nullopt});
  const auto [is_like, padded, digits, is_listed] =
      run(str::like(x, "É%", "insensitive"), str::lpad(str::upper(str::left(x, 1)), 2, "*"),
          str::regexp_extract(x, "\\d+"), one_of(str::length(x), 1, 12));
  EXPECT_THAT(is_like, ElementsAre(true, nullopt));
  EXPECT_THAT(padded, ElementsAre("*É", nullopt));
  EXPECT_THAT(digits, ElementsAre("2024", nullopt));
  EXPECT_THAT(is_listed, ElementsAre(true, nullopt));
  const Array<optional<std::chrono::year_month_day>> days(dt::strptime(Type::date(), x, "é %F"));
  const auto [years, later] = run(round_to(dt::year(days), -1), to_text(dt::add_months(days, 12)));
  EXPECT_THAT(years, ElementsAre(2020, nullopt));
  EXPECT_THAT(later, ElementsAre("2025-02-28", nullopt));
}

TEST_P(StringFunctions, IsMadeOfCheckedBytes) {
  const auto bytes = str::bytes(lazy("aéb"));
  EXPECT_THAT(run(str::from_bytes(bytes), str::from_bytes(segments(array<int>({0, 1, 4}), bytes))),
              FieldsAre("aéb", ElementsAre("a", "éb")));
  expect_error(str::from_bytes(segments(array<int>({0, 1, 2}), bytes)), ErrorCode::invalid_value,
               "(at element 1)");
}

SPOTWELD_ON_EVERY_BACKEND(Checks);

TEST_P(Checks, OverflowIsNullOrAnError) {
  const auto x = array<std::int8_t>({1, 127, -128});
  const auto [added, subtracted, doubled, divided, negated, unsigned_x] =
      run(try_add(x, 1), try_subtract(x, 1), try_multiply(2, x), try_divide(x, -1), try_negate(x),
          try_cast<unsigned>(x));
  EXPECT_THAT(added, ElementsAre(2, nullopt, -127));
  EXPECT_THAT(subtracted, ElementsAre(0, 126, nullopt));
  EXPECT_THAT(doubled, ElementsAre(2, nullopt, nullopt));
  EXPECT_THAT(divided, ElementsAre(-1, -127, nullopt));
  EXPECT_THAT(negated, ElementsAre(-1, -127, nullopt));
  EXPECT_THAT(unsigned_x, ElementsAre(1, 127, nullopt));
  EXPECT_THAT(run(checked_multiply(x, lazy(2)), checked_sum(x), try_sum(slice(x, 0, 2))),
              FieldsAre(ElementsAre(2, 254, -256), 0, nullopt));
  expect_error(checked_add(x, 1), ErrorCode::overflow, "127 + 1 does not fit i8 (at element 1)");
  expect_error(checked_negate(x), ErrorCode::overflow, "(at element 2)");
  expect_error(checked_cast<int>(lazy(std::nan(""))), ErrorCode::overflow, "does not fit i32");
  expect_error(checked_sum(slice(x, 0, 2)), ErrorCode::overflow, "does not fit i8");
}

TEST_P(Checks, ACheckNamesTheFirstElementThatFails) {
  const auto x = array<optional<int>>({3, 1, nullopt, -1});
  EXPECT_THAT(run(check(size(x) == 4, x, "four are wanted")), ElementsAre(3, 1, nullopt, -1));
  expect_error(check(size(x) == 3, x, "three are wanted"), ErrorCode::invalid_value,
               "check: three are wanted");
  expect_error(size(check(x > 0, x, "not \"positive\"")), ErrorCode::invalid_value,
               "check: not \"positive\" (at element 2)");
}

TEST_P(Checks, BitsShiftAndMask) {
  const auto x = array<optional<std::uint8_t>>({0x81, nullopt});
  EXPECT_THAT(run(x << 1, x >> 9, ~x & 0x0F, (x | 2) ^ 1),
              FieldsAre(ElementsAre(2, nullopt), ElementsAre(0x40, nullopt), ElementsAre(0x0E, nullopt),
                        ElementsAre(0x82, nullopt)));
}

SPOTWELD_ON_EVERY_BACKEND(PlainNumbers);

TEST_P(PlainNumbers, CompareExactlyFromOutsideTheOtherSidesType) {
  const auto naturals = array<std::uint64_t>({0, UINT64_MAX});
  const auto integers = array<std::int64_t>({INT64_MIN, INT64_MAX});
  const auto both = ElementsAre(true, true);
  EXPECT_THAT(run(naturals > -1, -1 != naturals, integers < (std::uint64_t{1} << 63U),
                  array<int>({-1, 1}) < SIZE_MAX, array<float>({1, HUGE_VALF}) > 1e300),
              FieldsAre(both, both, both, both, ElementsAre(false, true)));
}

TEST_P(PlainNumbers, AreRefusedJustBeyondTheirType) {
  EXPECT_THAT([&] { context().compile("|a: i64| a")(0x1p63); },
              fails_with(ErrorCode::invalid_value, "does not fit i64"));
  EXPECT_THAT([&] { context().compile("|a: u64| a")(0x1p64); },
              fails_with(ErrorCode::invalid_value, "does not fit u64"));
  EXPECT_THAT([&] { run(array<float>({1}) * 1e300); },
              fails_with(ErrorCode::invalid_value, "does not fit f32"));
  EXPECT_EQ(context().compile("|a: i64| a")(-0x1p63)[0].as<std::int64_t>(), INT64_MIN);
}

TEST_P(PlainNumbers, TheGreatestSizeMeansTheRest) {
  EXPECT_THAT(run(slice(iota(3), 1, SIZE_MAX)), ElementsAre(1, 2));
}

}  // namespace
}  // namespace spotweld::testing

// Builders that combine with a function of the user's.

#include <fmt/format.h>

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

// {a, b} is the map x -> a * x + b. Composing them is associative, and any change of order shows.
constexpr const char* kCompose =
    "{i64, i64}, associative({1L, 0L}, |f, g| {f.$0 * g.$0, f.$1 * g.$0 + g.$1})";
constexpr const char* kExclusiveOr = "i64, commutative(0L, |a, b| a ^ b)";

std::string number(std::uint64_t bits) { return std::to_string(static_cast<std::int64_t>(bits)); }

// The maps x -> 3 * x + i, for i from `first` below `end` by `stride`, composed.
std::string composed(std::uint64_t first, std::uint64_t end, std::uint64_t stride = 1) {
  std::uint64_t factor = 1;
  std::uint64_t offset = 0;
  for (std::uint64_t i = first; i < end; i += stride) {
    factor *= 3;
    offset = offset * 3 + i;
  }
  return "{" + number(factor) + ", " + number(offset) + "}";
}

TEST(Combiner, ACommutativeOneSeesEachValueOnceAtEveryLength) {
  const std::string program = fmt::format(
      "|n: i64| result(for(rangeiter(0L, n, 1L), {{merger[{0}], merger[i64, commutative(0L, |a, b| a + "
      "b)]}}, "
      "|b, i, x| {{if(x % 3L != 1L, merge(b.$0, x * x), b.$0), merge(b.$1, 1L)}}))",
      kExclusiveOr);
  for (const std::uint64_t length : {0, 1, 3, 4, 7, 8, 9, 16, 17, 33, 130, 1000}) {
    std::uint64_t bits = 0;
    for (std::uint64_t x = 0; x < length; ++x) bits ^= x % 3 != 1 ? x * x : 0;
    expect_outcome(program, {number(length) + "L"}, fmt::format("{{{}, {}}}", bits, length));
  }
}

TEST(Combiner, AnAssociativeOneKeepsTheOrderInEveryBuilder) {
  const auto loop = [](const std::string& builder, const std::string& body) {
    return fmt::format("result(for(rangeiter(0L, 500L, 1L), {}, |b, i, x| {}))",
                       fmt::format(fmt::runtime(builder), kCompose), body);
  };
  expect_outcome(loop("merger[{}]", "merge(b, {3L, x})"), {}, composed(0, 500));
  expect_outcome(loop("merger[{}]", "if(x % 2L == 0L, merge(b, {3L, x}), merge(b, {3L, i}))"), {},
                 composed(0, 500));
  expect_outcome(loop("merger[{}]", "merge(merge(b, {3L, 2L * x}), {3L, 2L * x + 1L})"), {},
                 composed(0, 1000));
  expect_outcome("lookup(" + loop("scanner[{}]", "merge(b, {3L, x})") + ", 333L)", {}, composed(0, 334));
  expect_outcome(loop("vecmerger[{}]([{{1L, 0L}}, {{1L, 0L}}])", "merge(b, {x % 2L, {3L, x}})"), {},
                 "[" + composed(0, 500, 2) + ", " + composed(1, 500, 2) + "]");
  expect_outcome("lookup(" + loop("dictmerger[i64, {}]", "merge(b, {x % 50L, {3L, x}})") + ", 7L)", {},
                 composed(7, 500, 50));
}

TEST(Combiner, WorksInsideLanesAndWhenResumed) {
  expect_outcome(fmt::format("|xs: vec[i64]| map(xs, |x| result(for(rangeiter(0L, 5L, 1L), merger[{}], "
                             "|b, i, y| merge(b, {{3L, x + y}}))))",
                             kCompose),
                 {"[0L, 10L]"}, "[" + composed(0, 5) + ", " + composed(10, 15) + "]");
  expect_outcome(fmt::format("result(for(rangeiter(1L, 40L, 1L), merge(merger[{}], {{3L, 0L}}), "
                             "|b, i, x| merge(b, {{3L, x}})))",
                             kCompose),
                 {}, composed(0, 40));
  expect_outcome(fmt::format("|rows: vec[vec[i64]]| result(for(rows, merger[{}], |b, i, row| "
                             "for(row, b, |c, j, x| merge(c, x))))",
                             kExclusiveOr),
                 {"[[1L, 2L], [4L], [8L, 1L, 16L]]"}, "30");
}

TEST(Combiner, IsRefusedUnlessItCanRunAnywhere) {
  const auto parsing = [](const std::string& combiner) {
    return [=] { ir::parse("|k: i32| result(merger[i32, associative(" + combiner + ")])"); };
  };
  EXPECT_THAT(parsing("0, |a, b| a / b"), fails_with(ErrorCode::invalid_program, "nothing that can fail"));
  EXPECT_THAT(parsing("0, |a, b| sum([a, b])"), fails_with(ErrorCode::invalid_program, "no loop"));
  EXPECT_THAT(parsing("0, |a, b| a < b"), fails_with(ErrorCode::invalid_program, "must give i32"));
  EXPECT_THAT(parsing("0, |a, b| a + b + k"), fails_with(ErrorCode::invalid_program, "line 1"));
}

}  // namespace
}  // namespace spotweld::testing

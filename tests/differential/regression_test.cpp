// Faults that random programs have found, as the shrinker left them.

#include <fmt/format.h>

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

TEST(FoundByChance, ABadKeyOutsideAnyLoopHasNoPosition) {
  expect_outcome("|v: vec[i32], pair: {i64, i32}| result(merge(vecmerger[i32, +](v), pair))",
                 {"[1]", "{1L, 1}"}, "error: vecmerger: index 1 is outside a result of length 1");
  expect_outcome("|key: i64| result(merge(partitioner[i32](2L), {key, 1}))", {"-1L"},
                 "error: partitioner: index -1 is outside a result of length 2");
}

TEST(FoundByChance, AnIndexIsCheckedThoughTheElementIsEmpty) {
  expect_outcome("|v: vec[{{}, i32}], at: vec[i64]| map(at, |i| lookup(v, i).$0)", {"[{{}, 1}]", "[0L, 5L]"},
                 "error: lookup: index 5 is outside a vector of length 1 (at element 1)");
  expect_outcome("|at: vec[i64]| result(for(at, vecmerger[{}, +]([{}]), |b, i, x| merge(b, {x, {}})))",
                 {"[0L, 2L]"}, "error: vecmerger: index 2 is outside a result of length 1 (at element 1)");
}

TEST(FoundByChance, TheEndOfTheDayIsATimeInEveryUnit) {
  expect_outcome("|t: time[s]| {time[ns](t), max(t, time[us](\"12:00\")), t == \"24:00:00\"}",
                 {"as[time[s]](86400)"}, "{24:00:00, 24:00:00, true}");
  EXPECT_THAT([] { ir::parse("time[s](\"24:00:01\")"); }, ::testing::Throws<Error>());
}

TEST(FoundByChance, TheLongestDurationIsReadFromItsText) {
  expect_outcome("storage(duration[h](\"PT-33204139332677192908800S\"))", {}, "-9223372036854775808");
}

TEST(FoundByChance, TheLeastOfEqualIntervalsHasOneFormInAnyOrder) {
  const std::string month = "interval[us](\"P1M\")";
  const std::string days = "interval[us](\"P30D\")";
  for (const std::string& both :
       {fmt::format("[{}, {}]", month, days), fmt::format("[{}, {}]", days, month)}) {
    expect_outcome("|v: vec[interval[us]]| {reduce(v, min), reduce(v, max)}", {both}, "{P30D, P1M}");
  }
}

}  // namespace
}  // namespace spotweld::testing

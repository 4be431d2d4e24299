#include <array>
#include <optional>

#include <fmt/format.h>

#include "compiler/analysis/sort_key.h"
#include "ir/core/traverse.h"
#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string key_of(const std::string& element, const std::string& comparison) {
  const ir::Lambda program =
      optimized(fmt::format("|v: vec[{}], n: i64| sort(v, |a, b| {})", element, comparison));
  std::optional<compiler::SortKey> key;
  for_each_node(program.body, [&](const ir::Expr& node) {
    if (const auto* sort = node.as<ir::Sort>()) key = compiler::find_sort_key(*sort);
  });
  if (!key) return "none";
  return fmt::format("{} {}{}", key->number.type().to_string(), key->order.is_descending ? "down" : "up",
                     key->order.gives_positions ? ", by positions" : "");
}

TEST(SortKeys, AreFoundHoweverTheComparisonIsWritten) {
  EXPECT_EQ(key_of("f64", "compare(a, b)"), "f64 up");
  EXPECT_EQ(key_of("u32", "compare(b, a)"), "u32 down");
  EXPECT_EQ(key_of("i64", "if(a < b, -1, if(a == b, 0, 1))"), "i64 up");
  EXPECT_EQ(key_of("i8", "i32(b < a)"), "i32 up, by positions");
  EXPECT_EQ(key_of("{str, i64}", "compare(b.$1 ^ n, a.$1 ^ n)"), "i64 down, by positions");
}

TEST(SortKeys, AreNotFoundInOtherOrders) {
  EXPECT_EQ(key_of("f64", "compare(b, a)"), "none");  // It puts NaNs first.
  EXPECT_EQ(key_of("f64", "i32(a > b)"), "none");
  EXPECT_EQ(key_of("i32", "i32(a >= b)"), "none");  // It swaps ties.
  EXPECT_EQ(key_of("i32", "a - b"), "none");        // It wraps.
  EXPECT_EQ(key_of("i32", "i32(a > b & a > 7)"), "none");
  EXPECT_EQ(key_of("i64", "i32(a > b & n > 0L)"), "none");
  EXPECT_EQ(key_of("i64", "compare(n / a, n / b)"), "none");
  EXPECT_EQ(key_of("{i32, i32}", "compare(a, b)"), "none");
}

TEST(SortKeys, AnArgsortStoresAndMovesNoElements) {
  for (const char* body : {"argsort(v)", "map(argsort(v), |i| lookup(w, i))"}) {
    const std::string plan = plan_of(std::string("|v: vec[f64], w: vec[i32]| ") + body);
    const std::string in_memory = plan.substr(0, plan.find("else if"));
    EXPECT_THAT(in_memory, HasSubstr("the positions of v in ascending order"));
    EXPECT_THAT(in_memory, Not(HasSubstr("parallel for")));
  }
}

TEST(NarrowSorts, OnlyASortByANumberWithOneReaderIsNarrowed) {
  const auto sorts = [](const std::string& body) {
    return count_in("|v: vec[i32], n: i64| " + body, "sort(");
  };
  // The second sorts the sample.
  EXPECT_EQ(sorts("slice(sortby(v, |x| x), 0L, n)"), 2);
  EXPECT_EQ(sorts("lookup(argsort(v), n)"), 2);
  EXPECT_EQ(sorts("let s = argsort(v); map(rangeiter(0L, 5L, 1L), |i| lookup(s, n - i))"), 2);
  EXPECT_EQ(sorts("let s = argsort(v); map(rangeiter(0L, 5L, 1L), |i| lookup(s, n - i * 2L))"), 1);
  EXPECT_EQ(sorts("let s = sortby(v, |x| x); {slice(s, 0L, n), s}"), 1);
  EXPECT_EQ(sorts("slice(sort(v, |a, b| a - b), 0L, n)"), 1);
}

TEST(NarrowSorts, EveryRangeGivesWhatTheInterpreterDoes) {
  const ir::Lambda program = ir::parse(R"(|distinct: i64, first: i64, count: i64|
      let v = map(rangeiter(0L, 600L, 1L), |i| i64(hash(i) >> u64(1L)) % distinct);
      let down = argsort(v, "descending");
      {slice(argsort(v), first, count), map(rangeiter(0L, count, 1L), |i| lookup(down, 599L - first - i))})");
  for (const auto& numbers : std::vector<std::array<std::int64_t, 3>>{{1000, 0, 5},
                                                                      {3, 290, 20},
                                                                      {1, 590, 10},
                                                                      {1000, 595, 9},
                                                                      {1000, 0, 0},
                                                                      {50, 9, 400},
                                                                      {50, -1, 3}}) {
    std::vector<ir::Value> arguments;
    for (const std::int64_t number : numbers) arguments.emplace_back(ir::Scalar::of(number));
    const std::string expected = outcome(*engines()[0].engine, program, arguments);
    for (const auto& [name, engine] : engines()) {
      // Where both parts fail, either may be named.
      const std::string given = outcome(*engine, program, arguments);
      EXPECT_EQ(numbers[1] < 0 ? given.substr(0, 6) : given, numbers[1] < 0 ? "error:" : expected) << name;
    }
  }
}

// The sample is at the places that the pass draws, and holds none of the other values.
TEST(NarrowSorts, ASampleThatMisleadsLeadsToTheWholeSort) {
  expect_outcome(R"(|n: i64|
      let v = map(rangeiter(0L, n, 1L), |i| if(i % 8L == i64(hash(i / 8L) >> u64(1L)) % 8L, i - n, i));
      slice(sortby(v, |x| x), 127L, 2L) == [lookup(sortbydesc(v, |x| x), n - 128L), reduce(filter(v, |x| x >= 0L), min)])",
                 {"1024L"}, "true");
}

}  // namespace
}  // namespace spotweld::testing

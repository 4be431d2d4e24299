// Programs whose memory must not grow with their work.

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

std::string within_20_megabytes(const std::string& text) {
  runtime::Engine engine({.threads = 3, .memory_limit = 20 << 20});
  return outcome(engine, ir::parse(text), {});
}

TEST(MemoryUse, AFrequentKeyAfterManyRareOnesIsStillCombined) {
  EXPECT_EQ(
      within_20_megabytes(R"(len(result(for(rangeiter(0L, 4194304L, 1L), dictmerger[i64, i64, +], |b, i, x|
                                     merge(b, {if(x % 262144L < 10000L, x % 262144L, -1L), 1L})))))"),
      "10001");
}

TEST(MemoryUse, AVecmergerDoesNotStoreWhatInnerLoopsMerge) {
  EXPECT_EQ(within_20_megabytes(R"(let zeros = map(rangeiter(0L, 100000L, 1L), |x| 0L);
      sum(result(for(rangeiter(0L, 140000L, 1L), vecmerger[i64, +](zeros), |b, i, x|
        for(rangeiter(0L, 100L, 1L), b, |b, j, y| merge(b, {y, 1L}))))))"),
            "14000000");
}

TEST(MemoryUse, WhatAComparisonAllocatesIsReleased) {
  EXPECT_EQ(within_20_megabytes(R"(let v = map(rangeiter(0L, 30000L, 1L), |i| [i64(hash(i) % u64(1000)), i]);
      len(lookup(sort(v, |a, b| compare(map(a, |x| x + 1L), map(b, |x| x + 1L))), 0L)))"),
            "2");
}

TEST(MemoryUse, WhatAStepOfIterateAllocatesIsReleased) {
  EXPECT_EQ(within_20_megabytes(R"(map([20000L], |n| iterate(0L, |i|
      let v = scan(map(rangeiter(0L, 1000L, 1L), |x| x * i), +);
      {i + 1L + lookup(v, 0L), i + 1L < n})))"),
            "[20000]");
}

TEST(MemoryUse, CostlyWorkStaysBehindItsGuard) {
  EXPECT_EQ(within_20_megabytes(R"(let w = map(rangeiter(0L, 20000L, 1L), |y| y * y);
      map([1L, 200L], |x| if(x > len(w), lookup(result(for(w, appender[i64], |b, i, p|
        for(w, b, |b, j, q| merge(b, p * q)))), x), 0L)))"),
            "[0, 0]");
}

TEST(MemoryUse, ASizeThatOverflowsIsRefused) {
  runtime::Engine engine({});
  const ir::Lambda program = ir::parse(R"(|n: i64| result(for([1L], appender[i64], |b, i, x|
      for(rangeiter(0L, n, 1L), b, |b, j, y| for(rangeiter(0L, n, 1L), b, |b, k, z| merge(b, z))))))");
  EXPECT_THAT(outcome(engine, program, {ir::Scalar::of(std::int64_t{1} << 32)}),
              ::testing::HasSubstr("more than any memory holds"));
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

std::string with_groups(const std::string& reader) {
  return "|v: vec[i64], n: i64| let groups = result(for(v, partitioner[i64](n), |b, i, x| merge(b, {x / 10L, "
         "x}))); " +
         reader;
}

void expect_partitions(const std::string& reader, int partitions, const std::string& expected) {
  const std::string text = with_groups(reader);
  EXPECT_EQ(count_in(text, "partitioner["), partitions) << reader;
  expect_outcome(text, {"[21L, 1L, 25L, 2L]", "3L"}, expected);
}

TEST(FusePartitions, ATotalForEachGroupNeedsNoPartition) {
  expect_partitions("map(groups, |g| sum(g))", 0, "[3, 0, 46]");
  expect_partitions(
      "result(for(groups, appender[i64], |b, k, g| merge(b, 1L + sum(map(filter(g, |x| x > 1L), |x| x * "
      "k)))))",
      0, "[1, 1, 93]");
  expect_partitions(
      "result(for(zip(groups, [5L, 6L, 7L]), appender[i64], |b, k, e| merge(b, sum(e.$0) * e.$1)))", 0,
      "[15, 0, 322]");
}

TEST(FusePartitions, NorDoesATotalOfAllGroups) {
  expect_partitions("result(for(groups, merger[i64, +], |b, k, g| for(g, b, |c, j, x| merge(c, x + k))))", 0,
                    "53");
  expect_partitions(
      "result(for(groups, vecmerger[i64, +]([0L, 0L]), |b, k, g| for(g, b, |c, j, x| merge(c, {x % 2L, "
      "k}))))",
      0, "[0, 4]");
}

TEST(FusePartitions, WhatNeedsTheGroupsKeepsThem) {
  expect_partitions("map(groups, |g| sum(g) + len(g))", 1, "[5, 0, 48]");
  expect_partitions("map(groups, |g| result(for(g, merger[i64, +], |b, j, x| merge(b, j * x))))", 1,
                    "[2, 0, 25]");
  expect_partitions("result(for(groups, appender[i64], |b, k, g| for(g, b, |c, j, x| merge(c, x))))", 1,
                    "[1, 2, 21, 25]");
  expect_partitions(
      "result(for(groups, appender[i64], |b, k, g| merge(b, if(k > 0L, sum(map(g, |x| 50L / (x - 1L))), "
      "0L))))",
      1, "[0, 0, 4]");
}

TEST(FusePartitions, BadKeysAndCountsStillFail) {
  for (const char* reader :
       {"map(groups, |g| sum(g))",
        "result(for(groups, merger[i64, +], |b, k, g| for(g, b, |c, j, x| merge(c, x))))"}) {
    expect_outcome(with_groups(reader), {"[1L, 30L]", "3L"},
                   "error: partitioner: index 3 is outside a result of length 3 (at element 1)");
    expect_outcome(with_groups(reader), {"[1L]", "-1L"}, "error: partitioner: cannot make -1 groups");
  }
}

}  // namespace
}  // namespace spotweld::testing

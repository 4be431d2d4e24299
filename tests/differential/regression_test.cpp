// Faults that random programs have found, as the shrinker left them.

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

TEST(FoundByChance, ABadKeyOutsideAnyLoopHasNoPosition) {
  expect_outcome("|v: vec[i32], pair: {i64, i32}| result(merge(vecmerger[i32, +](v), pair))",
                 {"[1]", "{1L, 1}"}, "error: vecmerger: index 1 is outside a result of length 1");
  expect_outcome("|key: i64| result(merge(partitioner[i32](2L), {key, 1}))", {"-1L"},
                 "error: partitioner: index -1 is outside a result of length 2");
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

// `x` is an array of m by n, and `at(i, j)` one of its elements.
std::string with_matrix(const std::string& code) {
  return "|x: vec[f64], m: i64, n: i64| let at = |i, j| uncheckedindex(x, {m, n}, {i, j}); " + code;
}

void expect_array(const std::string& code, int loops, const std::string& expected) {
  EXPECT_EQ(parallel_loops(with_matrix(code)), loops) << code;
  expect_outcome(with_matrix(code), {"[1.0, 4.0, 9.0, 16.0, 25.0, 36.0]", "2L", "3L"}, expected);
}

TEST(ArrayFusion, AnArrayInTheLoopsOwnOrderNeedsNoIndices) {
  const std::string text = with_matrix("tabulate({m, n}, |i, j| at(i, j) + 1.0)");
  EXPECT_EQ(count_in(text, "lookup"), 0);
  EXPECT_EQ(count_in(text, "%"), 0);
}

TEST(ArrayFusion, ComputesAnArrayWhereItIsReadOnce) {
  expect_array(
      "let y = tabulate({m, n}, |i, j| sqrt(at(i, j)) / 2.0); tabulate({n, m}, |i, j| uncheckedindex(y, {m, "
      "n}, {j, i}))",
      1, "[0.5, 2, 1, 2.5, 1.5, 3]");
}

TEST(ArrayFusion, RepeatsOnlyWhatIsCheap) {
  const std::string steps =
      "tabulate({m, n - 1L}, |i, j| uncheckedindex(y, {m, n}, {i, j + 1L}) - uncheckedindex(y, {m, n}, {i, "
      "j}))";
  expect_array("let y = tabulate({m, n}, |i, j| at(i, j) * 2.0); " + steps, 1, "[6, 10, 18, 22]");
  expect_array("let y = tabulate({m, n}, |i, j| sqrt(at(i, j)) / 2.0); " + steps, 2, "[0.5, 0.5, 0.5, 0.5]");
}

TEST(ArrayFusion, StoresWhatIsBroadcast) {
  expect_array("let y = tabulate(n, |j| at(0L, j) * 2.0); tabulate({m, n}, |i, j| uncheckedindex(y, n, j))",
               2, "[2, 8, 18, 2, 8, 18]");
}

TEST(RowFusion, ARowAndItsTotalShareALoop) {
  const std::string totals = "let t = tabulate(m, |i| sum(tabulate(n, |j| at(i, j)))); ";
  expect_array(totals + "tabulate({m, n}, |i, j| uncheckedindex(t, m, i) - at(i, j))", 1,
               "[13, 10, 5, 61, 52, 41]");
  expect_array(totals + "tabulate({m, n}, |i, j| uncheckedindex(t, m, m - 1L - i) - at(i, j))", 2,
               "[76, 73, 68, -2, -11, -22]");
}

TEST(Arrays, ACheckedIndexStaysWithinItsAxis) {
  expect_array("tabulate(n, |j| index(x, {n, m}, {0L, j}))", 1,
               "error: index: 2 is outside an axis of length 2 (at element 2)");
}

TEST(Runs, EndWhereASumWrapsOrADivisorIsNegative) {
  expect_outcome(
      "|k: i64, d: i64| map(rangeiter(0L, 4L, 1L), |i| {(i + k) % d, i + k < d, (i - 2L) / (0L - d)})",
      {"9223372036854775806L", "2L"}, "[{0, false, 1}, {1, false, 0}, {0, true, 0}, {-1, true, 0}]");
}

}  // namespace
}  // namespace spotweld::testing

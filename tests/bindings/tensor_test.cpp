#include <numeric>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

SPOTWELD_ON_EVERY_BACKEND(Tensors);

std::vector<double> sawtooth(std::int64_t count) {
  std::vector<double> numbers(count);
  for (std::int64_t i = 0; i < count; ++i) numbers[i] = static_cast<double>(i * 7 % 11);
  return numbers;
}

TEST_P(Tensors, AreViewedInPlace) {
  const std::vector<int> values = {0, 1, 2, 3, 4, 5};
  const Tensor<int> m = view(values, {2, 3});
  EXPECT_THAT(evaluate(transpose(m), context()).values, ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(evaluate(m(other_axes, Slice{{}, {}, -2}), context()).values, ElementsAre(2, 0, 5, 3));
  EXPECT_THAT(evaluate(m(-1, new_axis), context()).shape, ElementsAre(1, 3));
  EXPECT_THAT(evaluate(view(values, {2, 2}, {-1, 3}, 1), context()).values, ElementsAre(1, 4, 0, 3));
  EXPECT_THAT(evaluate(Tensor<std::int64_t>(iota(6), {-1, 2}), context()).shape, ElementsAre(3, 2));
}

TEST_P(Tensors, BroadcastAndJoin) {
  const std::vector<int> values = {1, 2, 3};
  const Tensor<int> row = view(values, {3});
  const Tensor<int> table = row(Slice{}, new_axis) * 10 + row;
  EXPECT_THAT(evaluate(if_else(table > 21, table, 0), context()).values,
              ElementsAre(0, 0, 0, 0, 22, 23, 31, 32, 33));
  EXPECT_THAT(evaluate(stack<int>({row, roll(row, 1, Axis{0})}, Axis{1}), context()).values,
              ElementsAre(1, 3, 2, 1, 3, 2));
  EXPECT_THAT(evaluate(scan(table, Axis{0}), context()).values,
              ElementsAre(11, 12, 13, 32, 34, 36, 63, 66, 69));
  EXPECT_THAT(evaluate(sort(-table, Axis{1})(0), context()).values, ElementsAre(-13, -12, -11));
  EXPECT_THAT(evaluate(argmax(table, Axis{0}), context()).values, ElementsAre(2, 2, 2));
  EXPECT_THAT(evaluate(mean(table + full({1, 1}, 1), Axis{-1}), context()).values, ElementsAre(13, 23, 33));
  EXPECT_EQ(context().evaluate(sum(cast<double>(transpose(table)))), 198);
}

// The shapes lead to each way of reducing: gathered, unrolled, scattered, widened, and by a run's total.
TEST_P(Tensors, ReduceAlongEitherAxis) {
  for (const auto& [rows, columns] : {std::pair(5, 3), {40, 1700}, {23000, 3}, {3, 1100}}) {
    const std::vector<double> values = sawtooth(std::int64_t{rows} * columns);
    std::vector<double> of_rows(rows);
    std::vector<double> of_columns(columns);
    for (std::size_t i = 0; i < values.size(); ++i) {
      of_rows[i / columns] += values[i];
      of_columns[i % columns] += values[i];
    }
    const Tensor<double> m = view(values, {rows, columns});
    EXPECT_THAT(evaluate(sum(m, Axis{0}), context()).values, ElementsAreArray(of_columns));
    EXPECT_THAT(evaluate(sum(transpose(m), Axis{0}), context()).values, ElementsAreArray(of_rows));
  }
}

TEST_P(Tensors, TransposeInTilesOfAnySize) {
  constexpr std::int64_t kRows = 131;
  constexpr std::int64_t kColumns = 70;
  const std::vector<double> values = sawtooth(kRows * kColumns);
  std::vector<double> expected(values.size());
  for (std::int64_t i = 0; i < kRows * kColumns; ++i)
    expected[i % kColumns * kRows + i / kColumns] = values[i];
  EXPECT_THAT(evaluate(transpose(view(values, {kRows, kColumns})), context()).values,
              ElementsAreArray(expected));
}

// The shapes have several tiles, and sums in several parts.
TEST_P(Tensors, MultiplyAsMatrices) {
  for (const auto& [rows, inner, columns] : {std::tuple(260, 9, 3), {2, 9, 1030}, {3, 4200, 2}}) {
    const std::vector<double> left = sawtooth(std::int64_t{rows} * inner);
    const std::vector<double> right = sawtooth(std::int64_t{columns} * inner);
    std::vector<double> expected;
    for (auto row = left.begin(); row != left.end(); row += inner) {
      for (auto column = right.begin(); column != right.end(); column += inner)
        expected.push_back(std::inner_product(row, row + inner, column, 0.0));
    }
    const Tensor<double> product =
        matmul(view(left, {rows, inner}), transpose(view(right, {columns, inner})));
    EXPECT_THAT(evaluate(product, context()).values, ElementsAreArray(expected));
  }
}

TEST_P(Tensors, NameWhatDoesNotFit) {
  const std::vector<int> values(6);
  const Tensor<int> m = view(values, {2, 3});
  EXPECT_THAT([&] { view(values, {4, 2}); }, fails_with(ErrorCode::invalid_value, "6 elements do not fill"));
  EXPECT_THAT([&] { view(values, {2, 3}, {4, 1}); },
              fails_with(ErrorCode::out_of_range, "reaches outside 6"));
  EXPECT_THAT([&] { m + transpose(m); },
              fails_with(ErrorCode::invalid_value, "(2, 3) and (3, 2) do not broadcast"));
  EXPECT_THAT([&] { sum(m, Axis{2}); }, fails_with(ErrorCode::out_of_range, "axis 2 is outside 2 axes"));
  EXPECT_THAT([&] { matmul(m, m); }, fails_with(ErrorCode::invalid_value, "do not meet"));
  EXPECT_THAT([&] { evaluate(Tensor<std::int64_t>(iota(5), {2, 3}), context()); },
              fails_with(ErrorCode::invalid_value, "has 5 elements, and its shape needs 6"));
}

}  // namespace
}  // namespace spotweld::testing

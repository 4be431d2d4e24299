#include <numeric>
#include <optional>
#include <string>

#include "tests/support/contexts.h"
#include "tests/support/matrices.h"

namespace spotweld::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

SPOTWELD_ON_EVERY_BACKEND(Sparse);

TEST_P(Sparse, KeepsArrivalOrderDuplicatesAndZeros) {
  const auto entries = zip(array<int>({2, 0, 2, 2, 0}), array<std::uint8_t>({3, 1, 0, 3, 0}),
                           array<std::int16_t>({1, 0, 3, 4, 5}));
  const auto matrix = run(scatter_csr(entries, {4, 4}));
  expect_matrix(matrix, {0, 2, 2, 5, 5}, {1, 0, 3, 0, 3}, {0, 5, 1, 3, 4});
  EXPECT_EQ(matrix.indptr.kind(), ScalarKind::i32);
  EXPECT_EQ(matrix.indices.kind(), ScalarKind::i32);
  EXPECT_FALSE(matrix.is_canonical);
  expect_matrix(run(scatter_csr(entries, {4, 4}, {.sort_indices = true})), {0, 2, 2, 5, 5}, {0, 1, 0, 3, 3},
                {5, 0, 3, 1, 4});
}

TEST_P(Sparse, SumsDuplicatesAndLeavesTheInput) {
  const std::vector<int> rows = {0, 1, 1};
  const std::vector<int> columns = {1, 0, 0};
  const std::vector<double> ones = {1, 1, 1};
  EXPECT_EQ(run(scatter_csr(view(rows), view(columns), view(ones), {2, 2})).data.size(), 3);
  const auto summed =
      run(scatter_csr(view(rows), view(columns), view(ones), {2, 2}, {.sum_duplicates = true}));
  expect_matrix(summed, {0, 1, 2}, {1, 0}, {1, 2});
  EXPECT_TRUE(summed.is_canonical);
  EXPECT_THAT(ones, Each(1));
}

TEST_P(Sparse, NoEntriesGiveZeros) {
  const auto matrix =
      run(scatter_csr(array<int>({}), array<int>({}), array<double>({}), {6, 1}, {.sum_duplicates = true}));
  expect_matrix(matrix, {0, 0, 0, 0, 0, 0, 0}, {}, {});
  EXPECT_EQ(matrix.shape, Shape(6, 1));
}

TEST_P(Sparse, AWideMatrixHas64BitIndices) {
  constexpr std::int64_t kFar = std::int64_t{1} << 40;
  const auto matrix =
      run(scatter_csr(array<int>({1}), array<std::int64_t>({kFar}), array<float>({2}), {2, kFar + 1}));
  expect_matrix(matrix, {0, 0, 1}, {kFar}, {2});
  EXPECT_EQ(matrix.indptr.kind(), ScalarKind::i64);
}

TEST_P(Sparse, APositionOutsideTheShapeNamesTheFirstSuchEntry) {
  const auto ones = array<int>({1, 1, 1});
  expect_error(scatter_csr(array<int>({0, -1, 7}), ones, ones, {5, 2}), ErrorCode::out_of_range,
               "scatter_csr: entry 1 has row -1, outside 0..4");
  expect_error(scatter_csr(array<int>({0, 0, 7}), array<int>({2, 0, 0}), ones, {5, 2}),
               ErrorCode::out_of_range, "entry 0 has column 2, outside 0..1");
  EXPECT_THAT([&] { scatter_csr(ones, ones, ones, {-1, 2}); },
              fails_with(ErrorCode::invalid_value, "negative"));
  const AnyLazy record(Value::structure({Value(1)}));
  EXPECT_THAT([&] { scatter_csr(record, {1, 1}); }, fails_with(ErrorCode::type_mismatch, "list of entries"));
}

TEST_P(Sparse, IsAStableSortOfManyEntriesInAnyOrder) {
  const std::size_t count = GetParam() == 0 ? 2000 : 300'000;
  std::vector<std::int64_t> rows = random_integers(count, 0, 1000, 3);
  for (const std::size_t sorted : {std::size_t{0}, count / 2, count}) {
    std::sort(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(sorted));
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [](std::int64_t i) { return i % 11 == 0; });
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return rows[i]; });
    const auto entries =
        filter(zip(view(rows), iota(count) % 7, iota(count)), [](auto, auto, auto i) { return i % 11 != 0; });
    const auto matrix = context().evaluate(scatter_csr(entries, {1000, 7}));
    ASSERT_TRUE(std::ranges::equal(matrix.data, order));
    for (std::size_t i = 0; i < order.size(); ++i) {
      ASSERT_EQ(matrix.indices[i], order[i] % 7);
      ASSERT_TRUE(matrix.indptr[rows[order[i]]] <= std::int64_t(i) &&
                  std::int64_t(i) < matrix.indptr[rows[order[i]] + 1]);
    }
  }
}

TEST_P(Sparse, AResultCanBeAnInput) {
  const auto two = array<std::int64_t>({0, 1});
  const auto matrix = run(lazy(run(csr(array<int>({0, 2}), two, two, {1, 2}))));
  expect_matrix(matrix, {0, 2}, {0, 1}, {0, 1});
  EXPECT_EQ(matrix.indices.kind(), ScalarKind::i32);
  static_assert(std::ranges::random_access_range<Indices>);
  EXPECT_EQ(std::ranges::lower_bound(matrix.indptr, 1) - matrix.indptr.begin(), 1);
}

TEST_P(Sparse, AViewIsChecked) {
  const auto two = array<int>({0, 1});
  expect_matrix(run(csr(array<std::int64_t>({1, 2}), two, two, {1, 2})), {0, 1}, {1}, {1});
  expect_error(csr(array<int>({0, 3}), two, two, {1, 2}), ErrorCode::invalid_value, "offset 3");
  expect_error(csr(array<int>({0, 1, 2}), array<std::int64_t>({0, (1LL << 32) + 1}), two, {2, 2}),
               ErrorCode::out_of_range, "csr: row 1 has column 4294967297, outside 0..1");
  expect_error(csr(two, two, two, {2, 2}), ErrorCode::invalid_value, "indptr has length 2");
}

struct Triples {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  std::vector<float> values;
};

std::vector<Triples> triple_chunks() {
  return {{{70, 50}, {1, 3}, {1, 2}}, {}, {{60, 70, 70}, {1, 9, 3}, {3, 4, 5}}};
}

TEST_P(Sparse, AccumulateLooksUpBothIds) {
  const auto stored = triple_chunks();
  expect_matrix(run(spotweld::accumulate(array<int>({70, 50, 60}), array<int>({9, 3, 1}), stored)),
                {0, 3, 4, 5}, {2, 0, 1, 1, 2}, {1, 4, 5, 2, 3});
  expect_matrix(run(spotweld::accumulate(array<int>({70}), array<int>({3, 1}), stored,
                                         {.missing = Missing::drop, .sort_indices = true})),
                {0, 2}, {0, 1}, {5, 1});
  expect_error(spotweld::accumulate(array<int>({70, 50}), array<int>({9, 3, 1}), stored),
               ErrorCode::missing_key, "accumulate: entry 2 has row id 60");
  expect_error(spotweld::accumulate(array<int>({70}), array<int>({3, 3}), stored), ErrorCode::invalid_value,
               "column id 3 is repeated");
}

TEST_P(Sparse, AccumulateTakesStringsNullsAndCounts) {
  using Names = std::vector<std::string>;
  const std::vector<std::tuple<Names, std::vector<std::optional<int>>, std::vector<int>>> stored = {
      {{"b", "a", "a"}, {1, 0, std::nullopt}, {1, 2, 3}}, {{"c", "a", "a"}, {0, 2, -1}, {4, 5, 6}}};
  const auto names = own(Names{"a", "b"});
  expect_matrix(run(spotweld::accumulate(names, iota(2), stored, {.missing = Missing::drop})), {0, 1, 2},
                {0, 1}, {2, 1});
  expect_error(spotweld::accumulate(names, iota(2), stored), ErrorCode::missing_key,
               "entry 2 has column id null");
  CsrAccumulator<int> accumulator(names, iota(3), {}, context());
  EXPECT_THAT([&] { accumulator.append(Names{"c"}, array<int>({0}), array<int>({4})); },
              fails_with(ErrorCode::missing_key, "entry 0 has row id 'c', which was not asked for"));
}

TEST_P(Sparse, AnAccumulatorStagesPositionsOfEitherWidth) {
  for (const int last : {65'535, 65'536}) {
    CsrAccumulator<int> accumulator(iota(1), iota(last + 1), {}, context());
    accumulator.append(array<int>({0}), array<int>({last}), array<int>({5}));
    expect_matrix(run(accumulator.finalize()), {0, 1}, {last}, {5});
  }
}

TEST_P(Sparse, AnEmptySelectionIsNotEverything) {
  const auto stored = triple_chunks();
  const auto matrix =
      run(spotweld::accumulate(array<int>({}), array<int>({9, 3, 1}), stored, {.missing = Missing::drop}));
  EXPECT_EQ(matrix.shape, Shape(0, 3));
  expect_matrix(matrix, {0}, {}, {});
}

TEST_P(Sparse, AnAccumulatorSurvivesAFailedAppend) {
  CsrAccumulator<float> accumulator(array<int>({70, 50, 60}), array<int>({9, 3, 1}), {}, context());
  for (const Triples& chunk : triple_chunks()) {
    accumulator.append(chunk.rows, chunk.columns, chunk.values);
    const std::vector<int> ids = {70, 71};
    EXPECT_THAT([&] { accumulator.append(ids, array<int>({1, 1}), array<float>({8, 8})); },
                fails_with(ErrorCode::missing_key, "row id 71"));
    EXPECT_THAT([&] { accumulator.append(ids, ids, array<float>({8})); },
                fails_with(ErrorCode::invalid_value, "lengths"));
    EXPECT_THAT([&] { accumulator.append(ids, ids, ids); },
                fails_with(ErrorCode::type_mismatch, "the matrix holds f32"));
  }
  expect_matrix(run(accumulator.finalize()), {0, 3, 4, 5}, {2, 0, 1, 1, 2}, {1, 4, 5, 2, 3});
}

TEST_P(Sparse, AnUntypedAccumulatorHoldsFloatsUntilItSeesValues) {
  CsrAccumulator accumulator(array<int>({4, 5}), array<int>({6}), {}, context());
  const AnyCsr empty = run(accumulator.finalize());
  EXPECT_THAT(empty.indptr, ElementsAre(0, 0, 0));
  EXPECT_THAT(empty.data.as<Vec<float>>(), IsEmpty());
  accumulator.append(array<int>({5}), array<int>({6}), array<std::int8_t>({-3}));
  EXPECT_THAT(run(accumulator.finalize()).data.as<Vec<std::int8_t>>(), ElementsAre(-3));
}

}  // namespace
}  // namespace spotweld::testing

#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include <spotweld/matrix_statistics.h>

#include "tests/support/contexts.h"
#include "tests/support/files.h"
#include "tests/support/matrices.h"
#include "tests/support/sources.h"

namespace spotweld::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

SPOTWELD_ON_EVERY_BACKEND(Matrix);

// Row 0 is unsorted and has a duplicate, row 1 is empty, and row 2 has a zero.
template <class T = int>
Lazy<Csr<T>> sample() {
  return csr(array<int>({0, 3, 3, 5}), array<int>({3, 0, 3, 1, 2}), cast<T>(array<int>({1, 2, 3, 0, 5})),
             {3, 4});
}

TEST_P(Matrix, SlicesAndTakesRows) {
  const auto [slice, taken] = run(slice_rows(sample(), 1, std::numeric_limits<std::size_t>::max()),
                                  take_rows(sample(), array<std::uint8_t>({2, 0, 1, 2})));
  expect_matrix(slice, {0, 0, 2}, {1, 2}, {0, 5});
  expect_matrix(taken, {0, 2, 5, 5, 7}, {1, 2, 3, 0, 3, 1, 2}, {0, 5, 1, 2, 3, 0, 5});
  EXPECT_EQ(taken.shape, Shape(4, 4));
  EXPECT_EQ(run(take_rows(sample(), array<int>({}))).shape, Shape(0, 4));
  EXPECT_EQ(run(slice_rows(sample(), 3, 3)).shape, Shape(0, 4));
}

TEST_P(Matrix, ABadSelectionNamesItsPosition) {
  expect_error(take_rows(sample(), array<int>({0, -1, 3})), ErrorCode::out_of_range,
               "take_rows: position 1 asks for row -1, but the matrix has 3 rows");
  expect_error(slice_rows(sample(), 4, 5), ErrorCode::out_of_range, "rows from 4 up to 5 of a matrix with 3");
  expect_error(slice_rows(sample(), 2, 1), ErrorCode::out_of_range, "rows from 2 up to 1");
  expect_error(slice_rows(sample(), -1, 1), ErrorCode::out_of_range, "rows from -1 up to 1");
  expect_error(take_columns(sample(), array<int>({4})), ErrorCode::out_of_range, "asks for column 4");
  expect_error(take_columns(sample(), array<int>({1, 1})), ErrorCode::invalid_value, "column 1 is repeated");
}

TEST_P(Matrix, OnlyTheChosenRowsOfAViewAreChecked) {
  const auto faulty = csr(array<int>({0, 1, 2, 3, 4}), array<std::uint16_t>({9, 1, 7, 0}),
                          array<float>({1, 2, 3, 4}), {4, 2});
  expect_matrix(run(take_rows(faulty, array<int>({3, 1}))), {0, 1, 2}, {0, 1}, {4, 2});
  expect_matrix(run(slice_rows(faulty, 1, 2)), {0, 1}, {1}, {2});
  expect_matrix(run(take_rows(slice_rows(faulty, 2, 4), array<int>({1}))), {0, 1}, {0}, {4});
  expect_error(take_rows(faulty, array<int>({2})), ErrorCode::out_of_range,
               "csr: row 2, at position 0 of the selection, has column 7, outside 0..1");
  expect_error(slice_rows(faulty, 1, 4), ErrorCode::out_of_range, "row 2, at position 1 of");
  expect_error(take_rows(slice_rows(faulty, 1, 4), array<int>({1})), ErrorCode::out_of_range, "row 2, at");
  expect_error(transpose(faulty), ErrorCode::out_of_range, "csr: row 0 has column 9");
}

TEST_P(Matrix, LiesOverMappedFiles) {
  const TemporaryFolder folder;
  const auto mapped = [&](const std::string& name, const std::vector<int>& values) {
    write_npy(folder.path() / name,
              {ScalarKind::i32, {std::ssize(values)}, {std::shared_ptr<void>(), values.data()}});
    return Array<int>(share(map_npy(folder.path() / name)));
  };
  const auto matrix =
      csr(mapped("indptr", {0, 1, 3}), mapped("indices", {1, 0, 2}), mapped("data", {7, 8, 9}), {2, 3});
  expect_matrix(run(take_rows(matrix, array<int>({1}))), {0, 2}, {0, 2}, {8, 9});
}

TEST(StoredMatrix, ASelectionOpensOnlyTheBlocksOfItsRows) {
  constexpr std::int64_t kRows = 4000;
  const std::vector<std::int64_t> numbers = random_integers(kRows * 10, 0, 50, 4);
  const Context context({.device = Device::cpu});
  Reading reading;
  const auto over = [&](const auto& columns, const auto& values) {
    return csr(iota(kRows + 1) * 10, columns, values, {kRows, 50});
  };
  const auto in_memory = over(view(numbers), view(numbers));
  const auto in_blocks = over(stored(numbers, {}, reading), stored(numbers, {}, reading));
  const auto rows = array<int>({3999, 7, 3, 3999});
  EXPECT_EQ(bytes_of(context.evaluate(AnyLazy(take_rows(in_blocks, rows)))),
            bytes_of(context.evaluate(AnyLazy(take_rows(in_memory, rows)))));
  EXPECT_LE(reading.scalars.exchange(0), numbers.size() / 4);
  EXPECT_EQ(context.evaluate(row_sums(slice_rows(in_blocks, 150, 160))),
            context.evaluate(row_sums(slice_rows(in_memory, 150, 160))));
  EXPECT_LE(reading.scalars, numbers.size() / 4);
}

TEST_P(Matrix, TakesColumns) {
  expect_matrix(run(take_columns(sample(), array<int>({3, 1, 0}))), {0, 3, 3, 4}, {0, 2, 0, 1}, {1, 2, 3, 0});
}

TEST_P(Matrix, TransposesAndStoresByColumns) {
  const auto [turned, by_columns] = run(transpose(sample()), to_csc(sample()));
  expect_matrix(turned, {0, 1, 2, 3, 5}, {0, 2, 2, 0, 0}, {2, 0, 5, 1, 3});
  EXPECT_EQ(turned.shape, Shape(4, 3));
  EXPECT_EQ(by_columns.shape, Shape(3, 4));
  EXPECT_TRUE(by_columns.indptr == turned.indptr && by_columns.indices == turned.indices);
  expect_matrix(run(to_csr(lazy(by_columns))), {0, 3, 3, 5}, {0, 3, 3, 1, 2}, {2, 1, 3, 0, 5});
  EXPECT_THAT([] { row_sums(AnyLazy(to_csc(sample()))); },
              fails_with(ErrorCode::type_mismatch, "be a matrix"));
  EXPECT_THAT([] { to_csr(AnyLazy(sample())); }, fails_with(ErrorCode::type_mismatch, "from csc or to_csc"));
}

TEST_P(Matrix, GoesToAndFromDenseArraysAndEntries) {
  const auto [dense, entries] = run(to_dense(sample()), to_entries(sample()));
  EXPECT_THAT(dense, ElementsAre(2, 0, 0, 4, 0, 0, 0, 0, 0, 0, 5, 0));
  EXPECT_THAT(entries.column<0>(), ElementsAre(0, 0, 0, 2, 2));
  EXPECT_THAT(entries.column<1>(), ElementsAre(3, 0, 3, 1, 2));
  EXPECT_THAT(entries.column<2>(), ElementsAre(1, 2, 3, 0, 5));
  const auto sparse = run(from_dense(lazy(dense), {3, 4}));
  expect_matrix(sparse, {0, 2, 2, 3}, {0, 3, 2}, {2, 4, 5});
  EXPECT_TRUE(sparse.is_canonical);
  expect_matrix(run(from_dense(array<int>({}), {2, 0})), {0, 0, 0}, {}, {});
  expect_error(from_dense(lazy(dense), {5, 2}), ErrorCode::invalid_value,
               "12 elements, which are not 5 rows of 2");
}

TEST_P(Matrix, WithNoEntriesIsDenseZeros) {
  const auto none = array<int>({});
  EXPECT_THAT(run(to_dense(scatter_csr(none, none, none, {6, 1}))), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_THAT(run(to_dense(scatter_csr(none, none, none, {6, 0}))), IsEmpty());
}

TEST_P(Matrix, MapsAndFiltersEntries) {
  const auto placed = [](auto row, auto column, auto value) { return row * 100 + column * 10 + value; };
  const auto [halves, located, odd, upper] =
      run(map_entries(sample(), [](auto value) { return value * 0.5; }), map_entries(sample(), placed),
          filter_entries(sample(), [](auto value) { return value % 2 == 1; }),
          filter_entries(AnyLazy(sample()), [](auto row, auto column, auto) { return column > row; }));
  EXPECT_THAT(halves.data, ElementsAre(2, 1, 0, 2.5));
  EXPECT_THAT(located.data, ElementsAre(34, 2, 210, 225));
  expect_matrix(odd, {0, 0, 0, 1}, {2}, {5});
  EXPECT_THAT(upper.data.as<Vec<int>>(), ElementsAre(4));
  EXPECT_THAT([] { map_entries(AnyLazy(sample()), [](auto x) { return tuple(x, x); }); },
              fails_with(ErrorCode::type_mismatch, "must give a number"));
}

TEST(MatrixForm, AChainLooksForDuplicatesOnceAndNotInACanonicalMatrix) {
  const auto chain = [](const Lazy<Csr<int>>& matrix) {
    const auto kept = filter_entries(matrix, [](auto x) { return x > 1; });
    return explain(map_entries(take_rows(kept, array<int>({0})), [](auto x) { return x * x; }));
  };
  const std::string one_step = explain(map_entries(sample(), [](auto x) { return x * x; }));
  EXPECT_THAT(one_step, HasSubstr("dictmerger"));
  EXPECT_EQ(occurrences(chain(sample()), "dictmerger"), occurrences(one_step, "dictmerger"));
  EXPECT_THAT(chain(from_dense(array<int>({1, 2}), {1, 2})), Not(HasSubstr("dictmerger")));
}

TEST_P(Matrix, TakesCellsInPairs) {
  const auto rows = array<std::uint8_t>({0, 2, 1, 0, 0, 2});
  const auto columns = array<int>({3, 2, 2, 0, 1, 3});
  for (const auto& matrix : {sample(), sum_duplicates(sample())})
    EXPECT_THAT(run(take_cells(matrix, rows, columns)), ElementsAre(4, 5, 0, 2, 0, 0));
  EXPECT_THAT(run(take_cells(sample(), array<int>({0}), columns)), ElementsAre(4, 0, 0, 2, 0, 4));
  EXPECT_THAT(run(take_cells(sample(), array<int>({}), array<int>({1}))), IsEmpty());
  expect_error(take_cells(sample(), rows, array<int>({0, 1})), ErrorCode::out_of_range,
               "take_cells: 6 rows cannot be paired with 2 columns");
  expect_error(take_cells(sample(), array<int>({0}), array<int>({0, 4})), ErrorCode::out_of_range,
               "position 1 asks for column 4");
}

TEST_P(Matrix, SumsScalesAndMultiplies) {
  const auto matrix = sample<std::int8_t>();
  const auto large = scale_rows(matrix, array<std::int8_t>({40, 1, -1}));
  const auto [rows, columns, normalized, product] =
      run(row_sums(large), column_sums(large), normalize_rows(matrix, 30),
          matvec(matrix, array<float>({1, 2, 3, 0.5})));
  EXPECT_THAT(rows, ElementsAre(240, 0, -5));
  EXPECT_THAT(columns, ElementsAre(80, 0, -5, 160));
  EXPECT_THAT(normalized.data, ElementsAre(5, 10, 15, 0, 30));
  EXPECT_THAT(product, ElementsAre(4, 0, 15));
  expect_error(matvec(matrix, array<int>({1, 2, 3})), ErrorCode::invalid_value,
               "matvec: the vector has 3 elements, but the matrix has 4 columns");
  expect_error(scale_rows(matrix, array<int>({1})), ErrorCode::invalid_value, "but the matrix has 3 rows");
}

TEST_P(Matrix, ARowThatSumsToZeroIsNotNormalized) {
  const auto matrix = csr(array<int>({0, 2}), array<int>({0, 1}), array<float>({2, -2}), {1, 2});
  EXPECT_THAT(run(normalize_rows(matrix)).data, ElementsAre(2, -2));
}

TEST_P(Matrix, ARowWithATinySumIsNormalized) {
  const auto matrix = csr(array<int>({0, 3, 5}), array<int>({0, 1, 2, 0, 1}),
                          array<double>({0x1p-1074, 0, 0x3p-1074, 1, 3}), {2, 3});
  EXPECT_THAT(run(normalize_rows(matrix, 100)).data, ElementsAre(25, 0, 75, 25, 75));
}

TEST_P(Matrix, AViewNeedsAValueForEachColumn) {
  expect_error(csr(array<int>({0, 2}), array<int>({0, 1}), array<float>({1}), {1, 3}),
               ErrorCode::invalid_value, "csr: indices has length 2, but data has length 1");
}

TEST_P(Matrix, BoolsAddAsOrButAreCountedBySums) {
  const auto matrix = sample<bool>();
  const auto [dense, counts, product] =
      run(to_dense(matrix), row_sums(matrix), matvec(matrix, cast<bool>(array<int>({0, 1, 0, 1}))));
  EXPECT_THAT(dense, ElementsAre(1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0));
  EXPECT_THAT(counts, ElementsAre(2, 0, 1));
  EXPECT_THAT(product, ElementsAre(true, false, false));
}

TEST_P(Matrix, KeepsWideColumns) {
  constexpr std::int64_t kFar = std::int64_t{1} << 40;
  const auto wide =
      csr(array<int>({0, 2}), array<std::int64_t>({kFar, 1}), array<int>({3, 4}), {1, kFar + 1});
  expect_matrix(run(sum_duplicates(normalize_rows(take_rows(wide, array<int>({0})), 7))), {0, 2}, {1, kFar},
                {4, 3});
  expect_matrix(run(take_columns(wide, array<std::int64_t>({kFar}))), {0, 1}, {0}, {3});
}

TEST(MatrixForm, IsCanonicalOnlyWhereThatIsSure) {
  const Context context({.device = Device::interpreter});
  const auto flags = [&](const Lazy<Csr<int>>& matrix) {
    std::vector<bool> found;
    for (const AnyLazy& result :
         std::vector<AnyLazy>{matrix, slice_rows(matrix, 0, 2), take_rows(matrix, array<int>({2, 2})),
                              transpose(matrix), to_csr(to_csc(matrix)), sort_indices(matrix),
                              take_columns(matrix, array<int>({0, 3})), normalize_rows(matrix),
                              scale_rows(matrix, iota(3)), map_entries(matrix, [](auto x) { return -x; }),
                              filter_entries(matrix, [](auto x) { return x > 1; })})
      found.push_back(context.evaluate(result).as<AnyCsr>().is_canonical);
    return found;
  };
  const auto canonical = lazy(context.evaluate(sum_duplicates(sample())));
  EXPECT_THAT(flags(canonical), Each(true));
  EXPECT_THAT(flags(sample()), Each(false));
  EXPECT_FALSE(context.evaluate(take_columns(canonical, array<int>({3, 0}))).is_canonical);
}

TEST(MatrixForm, StoresWideColumnsAtOnceForEntriesThatAreKnownToBeMany) {
  const auto from = [](const Array<std::int64_t>& numbers) {
    return scatter_csr(numbers % 1000, numbers % 7, cast<std::int8_t>(numbers), {1000, 7});
  };
  const auto column_type = [](const AnyLazy& matrix) {
    return matrix.type().fields()[0].element().element().fields()[0];
  };
  const auto many = iota(std::int64_t{1} << 31);
  EXPECT_EQ(column_type(from(many)), ScalarKind::i64);
  EXPECT_EQ(column_type(transpose(from(many))), ScalarKind::i64);
  EXPECT_EQ(column_type(from(filter(many, [](auto x) { return x > 0; }))), ScalarKind::i64);
  EXPECT_EQ(column_type(from(iota(std::numeric_limits<int>::max()))), ScalarKind::i32);
  EXPECT_EQ(column_type(from(slice(many, 5, 100))), ScalarKind::i32);
  EXPECT_EQ(occurrences(explain(from(many)), "parallel for"), 1) << explain(from(many));
}

TEST_P(Matrix, SelectsNormalizesAndHashesAsPlainCodeDoes) {
  constexpr int kRows = 40;
  constexpr int kWidth = 9;
  const std::vector<std::int64_t> counts = random_integers(kRows * kWidth, 1, 50, 1);
  const std::vector<std::int64_t> columns = random_integers(kRows * kWidth, 0, 30, 2);
  const std::vector<std::int64_t> cells = random_integers(25, 0, kRows, 3);
  std::vector<std::int64_t> plain_offsets = {0};
  std::vector<std::int64_t> plain_columns;
  std::vector<double> plain_weights;
  for (const std::int64_t cell : cells) {
    double total = 0;
    for (int i = 0; i < kWidth; ++i) total += counts[cell * kWidth + i];
    std::map<std::int64_t, double> shares;
    for (int i = 0; i < kWidth; ++i)
      shares[columns[cell * kWidth + i]] += counts[cell * kWidth + i] * (1e4 / total);
    for (const auto& [column, share] : shares) {
      plain_columns.push_back(column);
      plain_weights.push_back(std::log1p(share));
    }
    plain_offsets.push_back(std::ssize(plain_columns));
  }
  const auto matrix = csr(lazy(evaluate(iota(kRows + 1) * kWidth)), view(columns), view(counts), {kRows, 30});
  const auto logs =
      map_entries(normalize_rows(take_rows(matrix, view(cells)), 1e4), [](auto x) { return log1p(x); });
  const WeightedMinHash hash(30, 16);
  const auto plain = csr(view(plain_offsets), view(plain_columns), view(plain_weights), {cells.size(), 30});
  EXPECT_EQ(context().evaluate(hash(logs)), context().evaluate(hash(plain)));
  // One loop checks the offsets, one makes the 16 samples that every row starts from, and one does all the
  // rest.
  EXPECT_THAT(explain(hash(logs)), HasSubstr("parallel for rangeiter(0L, scalar"));
  EXPECT_EQ(occurrences(explain(hash(logs)), "parallel for"), 3) << explain(hash(logs));
}

// The cells of the sample are {2, 0, 0, 4}, {0, 0, 0, 0} and {0, 0, 5, 0}.
TEST_P(Matrix, HasStatistics) {
  const auto [maxima, variances, mean] =
      run(row_statistics<Statistic::max>(sample()), column_statistics<Statistic::var>(sample<float>(), 2),
          matrix_statistic<Statistic::mean>(slice_rows(sample(), 0, 2)));
  EXPECT_THAT(maxima, ElementsAre(4, 0, 5));
  EXPECT_THAT(variances, ElementsAre(FloatEq(8.0F / 3), 0, FloatEq(50.0F / 3), FloatEq(32.0F / 3)));
  EXPECT_EQ(mean, 0.75);
  const auto [labels, counts] =
      run(group_statistics<Statistic::count_nonzero>(sample(), array<int>({9, 7, 9})));
  EXPECT_THAT(labels, ElementsAre(9, 7));
  EXPECT_THAT(counts, ElementsAre(1, 0, 1, 1, 0, 0, 0, 0));
}

TEST_P(Matrix, MultipliesByDenseMatrices) {
  const auto [turned, square, scaled] =
      run(matmat(transpose(sample()), array<double>({1, 2, 0, 0, 3, 0}), 2),
          gram(slice_columns(sample(), 2, 9)), row_sums(scale_columns(sample(), array<int>({1, 1, 2, 10}))));
  EXPECT_THAT(turned, ElementsAre(2, 4, 0, 0, 15, 0, 4, 8));
  EXPECT_THAT(square, ElementsAre(25, 0, 0, 16));
  EXPECT_THAT(scaled, ElementsAre(42, 0, 10));
}

TEST_P(Matrix, StacksAndSelectsByName) {
  const auto last = take_rows_by_name(sample(), array<int>({7, 8, 9}), array<int>({9}));
  const auto first = compress_rows(sample(), array<int>({1, 0, 0}) > 0);
  const auto moved =
      take_columns_by_name(first, array<int>({5, 6, 7, 8}), array<int>({8, 1}), MissingColumn::zero);
  EXPECT_THAT(run(to_dense(Lazy<Csr<int>>(vstack({last, first})))), ElementsAre(0, 0, 5, 0, 2, 0, 0, 4));
  EXPECT_THAT(run(to_dense(Lazy<Csr<int>>(hstack({moved, last})))), ElementsAre(4, 0, 0, 0, 5, 0));
}

TEST(MatrixForm, MultipliesAndReducesWithNoTranspose) {
  const auto turned = take_rows(transpose(sample()), array<int>({3, 1}));
  const auto doubled = map_entries(transpose(sample()), [](auto x) { return 2 * x; });
  EXPECT_THAT(explain(matmat(doubled, array<int>({1, 2, 3}), 1)), Not(HasSubstr("partitioner")));
  EXPECT_THAT(explain(row_statistics<Statistic::var>(turned)), Not(HasSubstr("partitioner[{")));
}

TEST(MatrixForm, TransposesAndDensifiesWithNoCopyBetween) {
  EXPECT_THAT(explain(to_dense(sample())), Not(HasSubstr("fill a buffer")));
  EXPECT_THAT(explain(transpose(persist(sample()))), Not(HasSubstr("append")));
}

}  // namespace
}  // namespace spotweld::testing

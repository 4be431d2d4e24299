// Pruned rows against the formula in plain C++, which tries every pair.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "bindings/cpp/access.h"
#include "ir/ops/similarity/signing/minhash.h"
#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

namespace ops = ir::ops;
using ::testing::ElementsAreArray;
using Row = std::vector<std::pair<int, double>>;
using Words = std::vector<std::uint32_t>;

constexpr int kDim = 360;

SPOTWELD_ON_EVERY_BACKEND(Pruning);

double uniform(std::mt19937& random) { return (random() + 0.5) * 0x1p-32; }

/// Each of `kDim` columns in turn, with the weight that `weight` gives it.
Row weighted_row(const std::function<double(int)>& weight, int size = kDim) {
  Row row;
  for (int column = 0; column < size; ++column) row.emplace_back(column, weight(column));
  return row;
}

Row ones(int size = kDim) {
  return weighted_row([](int) { return 1.0; }, size);
}

AnyLazy matrix_of_rows(const std::vector<Row>& rows) {
  std::vector<int> offsets = {0};
  std::vector<int> columns;
  std::vector<double> weights;
  for (const Row& row : rows) {
    for (const auto& [column, weight] : row) {
      columns.push_back(column);
      weights.push_back(weight);
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return csr(own(offsets), own(columns), own(weights), {rows.size(), kDim});
}

/// Variables that a test may change.
struct Table {
  explicit Table(std::int64_t count, std::uint32_t seed = 1) : samples(count), values(3 * kDim * count) {
    ops::draw_minhash_variables(kDim, samples, seed, values);
  }

  float& at(ops::MinHashVariable variable, std::int64_t column, std::int64_t sample) {
    return values[ops::table_position(column, variable, sample, samples)];
  }

  void for_each(const std::function<void(int column, int sample)>& visit) const {
    for (int sample = 0; sample < samples; ++sample) {
      for (int column = 0; column < kDim; ++column) visit(column, sample);
    }
  }

  WeightedMinHash generator() {
    const auto dense = [&](ops::MinHashVariable variable) {
      const auto owner = std::make_shared<std::vector<float>>();
      for_each([&](int column, int sample) { owner->push_back(at(variable, column, sample)); });
      return DenseArray{ScalarKind::f32, {samples, kDim}, {owner, owner->data()}};
    };
    return WeightedMinHash({dense(ops::kR), dense(ops::kLnC), dense(ops::kBeta)});
  }

  [[nodiscard]] ops::MinHashTable inputs() const {
    return {detail::unwrap(own(values)), detail::scalar_input(kDim), detail::scalar_input(samples)};
  }

  [[nodiscard]] ops::MinHashRanking ranking() const {
    const ir::Expr depth = detail::scalar_input(ops::ranking_depth(samples));
    return {ops::rank_columns(inputs(), depth), depth,
            detail::scalar_input(ops::shortest_pruned_row(samples))};
  }

  /// No row may repeat a column.
  Words sign(const std::vector<Row>& rows) {
    Words words;
    for (const Row& row : rows) {
      for (int sample = 0; sample < samples; ++sample) {
        std::tuple best(std::numeric_limits<float>::infinity(), Signatures::kNoColumn, 0.0);
        for (const auto& [column, weight] : row) {
          if (weight == 0) continue;
          const float r = at(ops::kR, column, sample);
          const float beta = at(ops::kBeta, column, sample);
          const float t = std::floor(static_cast<float>(std::log(weight)) / r + beta);
          const float ln_a = (at(ops::kLnC, column, sample) - (t - beta) * r) - r;
          if (ln_a < std::get<0>(best)) best = {ln_a, column, t};
        }
        const auto t = static_cast<std::int32_t>(std::clamp(std::get<2>(best), -0x1p31, 0x1p31 - 1));
        words.insert(words.end(), {std::get<1>(best), static_cast<std::uint32_t>(t)});
      }
    }
    return words;
  }

  std::int64_t samples;
  std::vector<float> values;
};

void expect_exact(const Context& context, Table& table, const std::vector<Row>& rows) {
  ASSERT_GE(kDim, ops::shortest_pruned_row(table.samples));
  EXPECT_THAT(context.evaluate(table.generator()(matrix_of_rows(rows))).data(),
              ElementsAreArray(table.sign(rows)));
}

/// For each sample, whether pruning alone finds its winner in a row of equal weights.
std::vector<bool> found_in(const Context& context, const Table& table, double weight = 1) {
  std::vector<std::uint32_t> columns(kDim);
  std::iota(columns.begin(), columns.end(), 0);
  const auto entries = zip(own(columns), own(std::vector<float>(kDim, std::log(weight))));
  const ir::Expr winners = ops::prune_row(detail::unwrap(entries), detail::unwrap(lazy(kDim * weight)),
                                          table.inputs(), table.ranking());
  const auto found = context.evaluate(Array<bool>(detail::wrap(winners).field(0)));
  return std::vector<bool>(found.begin(), found.end());
}

// The ranking is of other variables than the table's, so the result shows which was read.
TEST_P(Pruning, OnlyLongRowsAreSignedFromTheRanking) {
  Table ranked(32, 1);
  Table other(32, 2);
  // A column all of whose ranks are needed is read from the table, so most ranks must be out of reach.
  ranked.for_each([&](int column, int sample) {
    if ((column + sample) % 8 != 0) ranked.at(ops::kLnC, column, sample) = 99;
    if (column == (32 - sample) % 32) ranked.at(ops::kLnC, column, sample) = -99;
  });
  const int shortest = static_cast<int>(ops::shortest_pruned_row(32));
  const Lazy<Signatures> signatures(detail::with_origin(
      detail::wrap(ops::weighted_minhash(detail::unwrap(matrix_of_rows({ones(shortest), ones(shortest - 1)})),
                                         other.inputs(), ranked.ranking())),
      {}));
  const Signatures both = context().evaluate(signatures);
  EXPECT_THAT(both.data().first(64), ElementsAreArray(ranked.sign({ones(shortest)})));
  EXPECT_THAT(both.data().last(64), ElementsAreArray(other.sign({ones(shortest - 1)})));
}

TEST_P(Pruning, FindsNearlyEveryWinnerAtAnyScale) {
  for (const double weight : {1e-38, 1.0, 1e38})
    EXPECT_GE(std::ranges::count(found_in(context(), Table(8), weight), true), 7);
}

TEST_P(Pruning, IsExactForWeightsOfAnySize) {
  std::mt19937 random(1);
  std::vector<Row> rows;
  for (const double scale : {5e-324, 1e-45, 1e-38, 1e-9, 1.0, 1e38, 1e300, 8e307})
    rows.push_back(weighted_row([&](int) { return scale * (1 + uniform(random)); }));
  rows.push_back(weighted_row([&](int) { return std::pow(10, 76 * uniform(random) - 38); }));
  Table table(17);
  expect_exact(context(), table, rows);
}

TEST_P(Pruning, IsExactForSkewedRowsAtAnySampleCount) {
  std::mt19937 random(2);
  const std::vector<Row> rows = {weighted_row([](int column) { return column == 77 ? 1e30 : 1e-30; }),
                                 weighted_row([](int column) { return column % 90 == 0 ? 100 : 1; }),
                                 weighted_row([&](int) { return std::pow(uniform(random), -2); }),
                                 weighted_row([](int column) { return column % 3; }),
                                 weighted_row([](int) { return 0; }),
                                 ones(3),
                                 {}};
  for (const int samples : {1, 2, 5, 33, GetParam() == 0 ? 3 : 130}) {
    Table table(samples);
    expect_exact(context(), table, rows);
  }
}

TEST_P(Pruning, TiesGoToTheFirstStored) {
  Table table(20);
  table.for_each([&](int column, int sample) {
    for (const auto variable : {ops::kR, ops::kLnC, ops::kBeta})
      table.at(variable, column, sample) = table.at(variable, column % (kDim / 4), sample);
  });
  Row falling = ones();
  std::ranges::reverse(falling);
  expect_exact(context(), table, {ones(), falling});
  EXPECT_GE(table.sign({falling})[0], kDim - kDim / 4);
  EXPECT_GE(std::ranges::count(found_in(context(), table), true), 10);
}

TEST_P(Pruning, ASampleAboveTheBarIsSoughtInFull) {
  Table table(8);
  table.for_each(
      [&](int column, int sample) { table.at(ops::kLnC, column, sample) += sample % 2 == 0 ? -2 : 20; });
  EXPECT_THAT(found_in(context(), table),
              ElementsAreArray({true, false, true, false, true, false, true, false}));
  expect_exact(context(), table, {ones()});
}

TEST_P(Pruning, IsExactForVariablesAtTheirLimits) {
  std::mt19937 random(3);
  const auto one_of = [&](const std::vector<float>& values) { return values[random() % values.size()]; };
  Table table(24);
  table.for_each([&](int column, int sample) {
    if (sample % 2 == 0)
      table.at(ops::kR, column, sample) = one_of({1e-30F, 1e-7F, sample % 4 == 0 ? 1e30F : 1e-3F});
    if (sample % 3 == 0) table.at(ops::kBeta, column, sample) = one_of({0, 1e-45F, 1 - 0x1p-24F, 1});
    if (sample % 5 == 0)
      table.at(ops::kLnC, column, sample) = one_of({1e30F, 0, sample == 5 ? -1e30F : -3.0F});
  });
  expect_exact(context(), table,
               {ones(), weighted_row([](int column) { return 1e-38 * (1 + column); }),
                weighted_row([](int column) { return 1e36 * (1 + column); })});
}

// With r = 2^23 and beta = 1, `ln_w / r + beta` rounds up to 1 for a weight a little under 1, so `ln_a` is
// `ln_c - r`. That is `-ln_w` below the bound without its margin.
TEST_P(Pruning, AWinnerThatRoundsToBelowItsBoundIsKept) {
  Table table(1);
  table.for_each([&](int column, int sample) { table.at(ops::kLnC, column, sample) = 99; });
  const auto set = [&](int column, float r, float ln_c, float beta) {
    table.at(ops::kR, column, 0) = r;
    table.at(ops::kLnC, column, 0) = ln_c;
    table.at(ops::kBeta, column, 0) = beta;
  };
  set(0, 1, -3.45F, 0);
  set(1, 0x1p23F, 0x1p23F - 4.5F, 1);
  // The bar is ln(4 / 299), or -4.31, and the second entry's bound would be -4.5 + 0.22.
  const Row row = weighted_row([](int column) { return column == 1 ? 0.8 : column == 0 ? 1 : 0.83; });
  EXPECT_EQ(table.sign({row})[0], 1);
  expect_exact(context(), table, {row});
}

TEST_P(Pruning, KeepsRepeatsRangesAndErrors) {
  Table table(5);
  const WeightedMinHash hash = table.generator();
  Row twice = ones();
  for (const auto& entry : ones()) twice.push_back(entry);
  EXPECT_THAT(run(hash(matrix_of_rows({ones(), twice}), 1, 2)).data(),
              ElementsAreArray(table.sign({weighted_row([](int) { return 2; })})));
  twice.emplace_back(7, -1);
  expect_error(hash(matrix_of_rows({ones(), twice})), ErrorCode::invalid_value,
               "row 1 has weight -1 in column 7");
  expect_error(hash(csr(array<int>({0, 900}), array<int>({0}), array<int>({1}), {1, kDim})),
               ErrorCode::invalid_value, "offset 900 follows 0");
}

TEST_P(Pruning, FollowsTheVariables) {
  Table first(5, 1);
  Table second(5, 2);
  WeightedMinHash hash = first.generator();
  const auto before = hash(matrix_of_rows({ones()}));
  EXPECT_THAT(run(before).data(), ElementsAreArray(first.sign({ones()})));
  hash.set_variables(second.generator().variables());
  const WeightedMinHash kept = hash.persist(context()).persist(context());
  EXPECT_THAT(run(kept(matrix_of_rows({ones()}))).data(), ElementsAreArray(second.sign({ones()})));
  EXPECT_THAT(evaluate(kept(matrix_of_rows({ones()}))).data(), ElementsAreArray(second.sign({ones()})));
  EXPECT_THAT(run(before).data(), ElementsAreArray(first.sign({ones()})));
}

TEST_P(Pruning, ServesAMatrixThatIsAParameter) {
  Table table(5);
  const AnyLazy matrix = matrix_of_rows({ones()});
  const AnyLazy given = parameter("matrix", matrix.type());
  const Program program = context().compile({given}, {table.generator()(given)});
  EXPECT_THAT(program(matrix)[0].as<Signatures>().data(), ElementsAreArray(table.sign({ones()})));
}

/// Whether signing `matrix` makes the ranking, which is a program of its own.
bool ranks(const WeightedMinHash& hash, const AnyLazy& matrix) {
  const Context context;
  context.evaluate(hash(matrix));
  const std::int64_t planned = context.statistics().programs_planned;
  context.evaluate(detail::wrap(Table(hash.samples()).ranking().parts));
  return context.statistics().programs_planned == planned;
}

TEST(Ranking, IsMadeOnceAndOnlyForALongRow) {
  const WeightedMinHash hash(kDim, 8);
  EXPECT_FALSE(ranks(hash, matrix_of_rows({ones(9), ones(9)})));
  EXPECT_FALSE(ranks(hash, persist(matrix_of_rows({ones(9)}))));
  EXPECT_TRUE(ranks(hash, matrix_of_rows({ones(9), ones()})));
  EXPECT_FALSE(ranks(WeightedMinHash(hash), matrix_of_rows({ones()})));
  EXPECT_TRUE(ranks(WeightedMinHash(kDim, 8), persist(matrix_of_rows({ones()}))));
}

TEST(Ranking, IsSharedByThreadsAndSpansSlabs) {
  constexpr int kWide = 17'000;
  std::vector<int> columns(kWide);
  std::iota(columns.begin(), columns.end(), 0);
  const auto matrix = csr(array<int>({0, 400, kWide - 400, kWide}), own(columns), own(columns), {3, kWide});
  const WeightedMinHash hash(kWide, 128);
  // A context with too little memory to rank signs in full.
  const Context small({.memory_limit = 1 << 22, .spill = {.limit = 0}});
  const WeightedMinHash unranked(hash.variables());
  const Signatures full = small.evaluate(unranked(matrix));
  EXPECT_TRUE(ranks(unranked, matrix));
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) threads.emplace_back([&] { EXPECT_EQ(evaluate(hash(matrix)), full); });
  threads.clear();
  EXPECT_EQ(small.evaluate(hash(matrix)), full);
}

}  // namespace
}  // namespace spotweld::testing

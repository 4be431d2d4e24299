#include "ir/ops/similarity/signing/generators.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "ir/data/leaves.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/signing/host_table.h"
#include "ir/ops/similarity/signing/set_minhash.h"
#include "ir/ops/similarity/signing/shingles.h"

namespace spotweld::ir::ops {
namespace {

template <class Word>
Expr drawn_permutations(std::int64_t samples, std::uint32_t seed) {
  const Chunk multipliers = allocate_table(kind_of<Word>, checked_samples("minhash", samples));
  const Chunk addends = allocate_table(kind_of<Word>, samples);
  draw_permutations(seed, cells_of<Word>(multipliers), cells_of<Word>(addends));
  return input(zip(std::array{Vector(multipliers), Vector(addends)}),
               Type::vector(Type::structure({kind_of<Word>, kind_of<Word>})));
}

void check_limits(MinHashVariable variable, const VariableArray& array, std::int64_t dim) {
  // Within these, no step of the formula overflows, so every row with a weight draws a column.
  constexpr std::array<std::pair<float, float>, 3> kLimits = {{{1e-30F, 1e30F}, {-1e30F, 1e30F}, {0, 1}}};
  const std::pair<float, float> limits = kLimits[variable];
  const auto bad = std::ranges::find_if_not(
      array.values, [&](float value) { return value >= limits.first && value <= limits.second; });
  if (bad == array.values.end()) return;
  const std::int64_t position = bad - array.values.begin();
  throw Error(ErrorCode::invalid_value, "minhash",
              fmt::format("{} is {} for sample {} and column {}, outside {}..{}", array.name, *bad,
                          position / dim, position % dim, limits.first, limits.second),
              position);
}

/// Calls `visit` with each position in one variable's array and in the table. It goes column by column, so
/// that the lines of both stay in the cache.
template <class Visit>
void for_each_position(MinHashVariable variable, std::int64_t dim, std::int64_t samples, const Visit& visit) {
  for (std::int64_t column = 0; column < dim; ++column) {
    for (std::int64_t sample = 0; sample < samples; ++sample)
      visit(sample * dim + column, table_position(column, variable, sample, samples));
  }
}

WeightedGenerator filled_generator(std::int64_t dim, std::int64_t samples,
                                   const std::function<void(std::span<float>)>& fill) {
  WeightedGenerator::check_shape(dim, samples);
  const Chunk cells = allocate_table(ScalarKind::f32, samples, dim * kMinHashVariableCount);
  if (cells.length > 0) fill(cells_of<float>(cells));
  const Vector table(cells);
  return {dim, samples, input(table, Type::vector(ScalarKind::f32)), LazyRanking::of(table, dim, samples)};
}

Origin origin_of(Scheme scheme, std::int64_t seed,
                 const std::array<std::int64_t, 3>& shingles = {-1, -1, -1}) {
  return {static_cast<std::int64_t>(scheme), seed, shingles[0], shingles[1], shingles[2]};
}

Expr sign_sets(const Call& a) {
  a.reserve_table(2.0 * a.option("samples"));
  const SetGenerator generator(a.option("samples"), a.option("seed"), a.option<Scheme>("scheme"));
  if (a.option("shingle_size") == 0) return generator.sign(a[0]);
  return generator.sign(a[0],
                        {a.option("shingle_version"), a.option("shingle_unit"), a.option("shingle_size")});
}

Expr sign_tokens(const Call& a) {
  const Expr samples = number_input(checked_samples("minhash", a.option("samples")));
  return with_origin(token_minhash(a[0], samples, number_input(a.option("seed"))),
                     origin_of(Scheme::token, a.option("seed")));
}

WeightedGenerator weighted_generator(const Call& a) {
  a.reserve_table(3.0 * a.option("dim") * a.option("samples"));
  return WeightedGenerator::drawn(a.option("dim"), a.option("samples"), a.option("seed"));
}

Expr rows_of_signatures(const Expr& whole) {
  return map(range(whole[1]), [&](const Expr& row) { return slice(whole[0], row * whole[2], whole[2]); });
}

Expr minhash_rows(const Call& a) {
  a.reserve_table(2.0 * a.option("samples"));
  const Type& row = element_type("minhash", "the list of rows", a[0]).non_null();
  const bool is_text =
      row.is_string() || row == Type::vector(ScalarKind::u8) || row == Type::vector(ScalarKind::i8);
  const Expr sets = is_text ? shingles(a[0], shingle_rules("minhash", 5, false, a.option("version"))) : a[0];
  return rows_of_signatures(SetGenerator(a.option("samples"), a.option("seed")).sign(sets));
}

Expr weighted_minhash_rows(const Call& a) {
  const Expr matrix = tuple({a[0], number_input(a.option("dim")), literal(false)});
  return map(rows_of_signatures(weighted_generator(a).sign(matrix)), [](const Expr& words) {
    return map(words, [](const Expr& word) {
      return tuple({cast(ScalarKind::u32, word), cast(ScalarKind::i32, word >> 32)});
    });
  });
}

void adapt_to_text(std::vector<Type>& columns, const std::vector<SqlForm::Given>& given) {
  const Type bytes = Type::vector(ScalarKind::u8);
  if (given[0].single == Type::string() || given[0].single == bytes) columns[0] = bytes;
}

}  // namespace

SetGenerator::SetGenerator(std::int64_t samples, std::uint32_t seed, Scheme scheme)
    : seed_(seed),
      scheme_(scheme),
      permutations_(scheme == Scheme::legacy ? drawn_permutations<std::uint64_t>(samples, seed)
                                             : drawn_permutations<std::uint32_t>(samples, seed)) {}

Expr SetGenerator::sign(const Expr& sets, const std::array<std::int64_t, 3>& shingles) const {
  return with_origin(set_minhash(sets, permutations_), origin_of(scheme_, seed_, shingles));
}

void copy_variable(MinHashVariable variable, std::int64_t dim, std::int64_t samples, const float* table,
                   float* array) {
  for_each_position(variable, dim, samples,
                    [&](std::int64_t in_array, std::int64_t in_table) { array[in_array] = table[in_table]; });
}

void WeightedGenerator::check_shape(std::int64_t dim, std::int64_t samples) {
  checked_samples("minhash", samples);
  if (dim < 0 || dim > kEmptyWord)
    throw Error(ErrorCode::invalid_value, "minhash",
                fmt::format("dim is {}, outside 0..{}", dim, kEmptyWord));
}

WeightedGenerator WeightedGenerator::given(std::int64_t dim, std::int64_t samples,
                                           const std::array<VariableArray, kMinHashVariableCount>& arrays) {
  for (const auto variable : {kR, kLnC, kBeta}) check_limits(variable, arrays[variable], dim);
  return filled_generator(dim, samples, [&](std::span<float> table) {
    for (const auto variable : {kR, kLnC, kBeta}) {
      const std::span<const float> values = arrays[variable].values;
      for_each_position(variable, dim, samples, [&](std::int64_t in_array, std::int64_t in_table) {
        table[in_table] = values[in_array];
      });
    }
  });
}

WeightedGenerator WeightedGenerator::drawn(std::int64_t dim, std::int64_t samples, std::uint32_t seed) {
  WeightedGenerator generator = filled_generator(
      dim, samples, [&](std::span<float> table) { draw_minhash_variables(dim, samples, seed, table); });
  generator.seed = seed;
  return generator;
}

Expr WeightedGenerator::sign(const Expr& matrix, const std::optional<RowRange>& only) const {
  const MinHashTable table{variables, number_input(dim), number_input(samples)};
  const std::optional<MinHashRanking> ranked =
      ranking ? std::optional(ranking->inputs(matrix)) : std::nullopt;
  return with_origin(weighted_minhash(matrix, table, ranked, only), origin_of(Scheme::weighted, seed));
}

void declare_generators(Operations& operations) {
  using enum ScalarKind;
  operations.add(
      "minhash(sets, samples: i64 = 128, seed: u32 = 1, scheme: affine32|legacy, shingle_size: i64 = 0, "
      "shingle_version: i64 = 2, shingle_unit: word|character)",
      "The signatures of sets of 32-bit hashes. Given a `shingle_size`, they record how those were made",
      sign_sets);
  operations.add("token_minhash(rows, samples: i64 = 128, seed: u32 = 1)",
                 "The weighted signatures of a matrix, or of rows of `{token, weight}`, with no table",
                 sign_tokens);
  operations.add(
      "weighted_minhash(matrix, dim: i64, samples: i64 = 128, seed: u32 = 1)",
      "The weighted signatures of a matrix, as in datasketch. Each call draws `12 * dim * samples` bytes",
      [](const Call& a) { return weighted_generator(a).sign(a[0]); });

  Operation& of_sets = operations.add(
      "minhash_rows(rows, samples: i64, seed: u32, version: i64 = 2)",
      "A `vec[u32]` for each set of hashes, or for each text's five-word shingles", minhash_rows);
  of_sets.sql = {{"minhash", SqlForm::Kind::columns, {Type::vector(i64)}, Type::vector(u32), adapt_to_text},
                 {"minhash_v1",
                  SqlForm::Kind::columns,
                  {Type::vector(i64)},
                  Type::vector(u32),
                  adapt_to_text,
                  {{"version", 1}}}};
  Operation& of_weights =
      operations.add("weighted_minhash_rows(rows, dim: i64, samples: i64, seed: u32)",
                     "A vector of `{k, t}` for each vector of `{column, weight}`", weighted_minhash_rows);
  of_weights.sql = {{"weighted_minhash",
                     SqlForm::Kind::columns,
                     {Type::vector(Type::structure({i64, f64}))},
                     Type::vector(Type::structure({u32, i32}, {"k", "t"}))}};
}

}  // namespace spotweld::ir::ops

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <spotweld/context.h>
#include <spotweld/minhash.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/similarity/lazy_ranking.h"
#include "bindings/cpp/similarity/samples.h"
#include "ir/core/typing.h"
#include "ir/ops/similarity/signing/minhash.h"
#include "runtime/io/corpus/minhash_variables.h"
#include "runtime/memory/memory.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
using io::VariableArrays;
namespace ops = ir::ops;

namespace {

constexpr std::array kVariables = {ops::kR, ops::kLnC, ops::kBeta};

/// Within these, no step of the formula overflows, so every row with a weight draws a column.
constexpr std::array<std::pair<float, float>, 3> kLimits = {{{1e-30F, 1e30F}, {-1e30F, 1e30F}, {0, 1}}};

VariableArrays arrays_of(const MinHashVariables& variables) {
  return {variables.r, variables.ln_c, variables.beta};
}

std::span<const float> floats_of(const DenseArray& array) {
  return {static_cast<const float*>(array.data.get()),
          static_cast<std::size_t>(runtime::element_count(array.shape[0], array.shape[1]))};
}

void check_variable(ops::MinHashVariable variable, const DenseArray& array, std::int64_t dim,
                    std::int64_t samples) {
  const std::string_view name = io::kVariableNames[variable];
  if (array.kind != ScalarKind::f32)
    ir::type_error("minhash", fmt::format("{} holds {}, but must hold f32", name, name_of(array.kind)));
  if (array.shape != std::vector{samples, dim}) {
    throw Error(ErrorCode::invalid_value, "minhash",
                fmt::format("{} has shape ({}), but (samples, dim) is ({}, {})", name,
                            fmt::join(array.shape, ", "), samples, dim));
  }
  if (dim > 0 && !array.data)
    throw Error(ErrorCode::invalid_value, "minhash", fmt::format("{} has no data", name));
  const auto& limits = kLimits[variable];
  const std::span<const float> values = floats_of(array);
  const auto bad = std::ranges::find_if_not(
      values, [&](float value) { return value >= limits.first && value <= limits.second; });
  if (bad == values.end()) return;
  const std::int64_t position = bad - values.begin();
  throw Error(ErrorCode::invalid_value, "minhash",
              fmt::format("{} is {} for sample {} and column {}, outside {}..{}", name, *bad, position / dim,
                          position % dim, limits.first, limits.second),
              position);
}

/// A generator with no variables, of the shape that `r` has.
WeightedMinHash shaped_like(const DenseArray& r) {
  if (r.shape.size() == 2) return WeightedMinHash::deferred(r.shape[1], r.shape[0]);
  throw Error(ErrorCode::invalid_value, "minhash",
              fmt::format("r has shape ({}), but must have (samples, dim)", fmt::join(r.shape, ", ")));
}

/// Calls `visit` with each position in one variable's array and in the table. It goes column by column, so
/// that the lines of both stay in the cache.
template <class Visit>
void for_each_position(ops::MinHashVariable variable, std::int64_t dim, std::int64_t samples,
                       const Visit& visit) {
  for (std::int64_t column = 0; column < dim; ++column) {
    for (std::int64_t sample = 0; sample < samples; ++sample)
      visit(sample * dim + column, ops::table_position(column, variable, sample, samples));
  }
}

}  // namespace

struct WeightedMinHash::Tables {
  [[nodiscard]] Lazy<Signatures> sign(const AnyLazy& matrix, const WeightedMinHash& hash,
                                      const std::optional<ops::RowRange>& only) const {
    const ops::MinHashTable table{unwrap(variables), detail::scalar_input(hash.dim()),
                                  detail::scalar_input(hash.samples())};
    return Lazy<Signatures>(detail::with_origin(
        wrap(ops::weighted_minhash(unwrap(matrix), table,
                                   ranking ? std::optional(ranking->inputs(unwrap(matrix))) : std::nullopt,
                                   only)),
        {SignatureScheme::weighted, seed}));
  }

  /// `fill` writes the table of variables.
  template <class Fill>
  static std::shared_ptr<const Tables> make(std::int64_t dim, std::int64_t samples,
                                            std::optional<std::uint32_t> seed, const Fill& fill) {
    const std::int64_t count = runtime::element_count(samples, dim * ops::kMinHashVariableCount);
    const ir::Vector table(runtime::Memory(0).allocate(ScalarKind::f32, count));
    if (count > 0) fill(std::span(runtime::writable<float>(table.chunks()[0].column), count));
    return std::make_shared<const Tables>(Tables{AnyLazy(wrap(table, Type::vector(ScalarKind::f32))),
                                                 detail::LazyRanking::of(table, dim, samples), seed});
  }

  AnyLazy variables;
  std::optional<detail::LazyRanking> ranking;
  std::optional<std::uint32_t> seed;  ///< Unless the variables were given.
};

WeightedMinHash::WeightedMinHash(std::shared_ptr<const Tables> tables, std::int64_t dim, std::int64_t samples)
    : dim_(dim), samples_(detail::checked_samples("minhash", samples)), tables_(std::move(tables)) {
  if (dim >= 0 && dim <= Signatures::kNoColumn) return;
  throw Error(ErrorCode::invalid_value, "minhash",
              fmt::format("dim is {}, outside 0..{}", dim, Signatures::kNoColumn));
}

WeightedMinHash::WeightedMinHash(std::int64_t dim, std::int64_t samples, std::uint32_t seed)
    : WeightedMinHash(deferred(dim, samples)) {
  tables_ = Tables::make(dim, samples, seed, [&](std::span<float> table) {
    ops::draw_minhash_variables(dim, samples, seed, table);
  });
}

WeightedMinHash::WeightedMinHash(const MinHashVariables& variables)
    : WeightedMinHash(shaped_like(variables.r)) {
  set_variables(variables);
}

WeightedMinHash WeightedMinHash::deferred(std::int64_t dim, std::int64_t samples) {
  return {std::shared_ptr<const Tables>(), dim, samples};
}

const WeightedMinHash::Tables& WeightedMinHash::tables() const {
  if (tables_) return *tables_;
  throw Error(ErrorCode::invalid_value, "minhash",
              "the generator is deferred, and its variables have not been set\n"
              "  hint: call set_variables first");
}

MinHashVariables WeightedMinHash::variables() const {
  const auto table = detail::held_data(tables().variables).value().as<Vec<float>>();
  const auto copy = [&](ops::MinHashVariable variable) {
    const runtime::Bytes bytes = runtime::Memory(0).allocate(samples_ * dim_, sizeof(float));
    auto* const values = reinterpret_cast<float*>(bytes.get());
    for_each_position(variable, dim_, samples_, [&](std::int64_t in_array, std::int64_t in_table) {
      values[in_array] = table[in_table];
    });
    return DenseArray{ScalarKind::f32, {samples_, dim_}, bytes};
  };
  return {copy(ops::kR), copy(ops::kLnC), copy(ops::kBeta)};
}

void WeightedMinHash::set_variables(const MinHashVariables& variables) {
  const VariableArrays arrays = arrays_of(variables);
  for (const auto variable : kVariables) check_variable(variable, arrays[variable], dim_, samples_);
  tables_ = Tables::make(dim_, samples_, std::nullopt, [&](std::span<float> table) {
    for (const auto variable : kVariables) {
      const std::span<const float> values = floats_of(arrays[variable]);
      for_each_position(variable, dim_, samples_, [&](std::int64_t in_array, std::int64_t in_table) {
        table[in_table] = values[in_array];
      });
    }
  });
}

WeightedMinHash WeightedMinHash::persist(const Context& context) const {
  Tables kept{context.persist(tables().variables), tables().ranking, tables().seed};
  if (kept.ranking) kept.ranking = kept.ranking->persist(context);
  return {std::make_shared<const Tables>(std::move(kept)), dim_, samples_};
}

Lazy<Signatures> WeightedMinHash::operator()(const AnyLazy& matrix) const {
  return tables().sign(matrix, *this, std::nullopt);
}

Lazy<Signatures> WeightedMinHash::operator()(const AnyLazy& matrix, std::int64_t begin,
                                             std::int64_t end) const {
  if (begin < 0 || end < begin) {
    throw Error(ErrorCode::invalid_value, "minhash",
                fmt::format("the range of rows is [{}, {}), but needs 0 <= begin <= end", begin, end));
  }
  return tables().sign(matrix, *this, ops::RowRange{detail::scalar_input(begin), detail::scalar_input(end)});
}

}  // namespace spotweld

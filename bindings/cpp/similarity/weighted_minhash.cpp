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
#include "ir/core/typing.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/similarity/signing/generators.h"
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

struct WeightedMinHash::Tables : ops::WeightedGenerator {};

WeightedMinHash::WeightedMinHash(std::shared_ptr<const Tables> tables, std::int64_t dim, std::int64_t samples)
    : dim_(dim), samples_(samples), tables_(std::move(tables)) {
  ops::WeightedGenerator::check_shape(dim, samples);
}

WeightedMinHash::WeightedMinHash(std::int64_t dim, std::int64_t samples, std::uint32_t seed)
    : WeightedMinHash(std::make_shared<const Tables>(Tables{Tables::drawn(dim, samples, seed)}), dim,
                      samples) {}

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
  const auto table = detail::held_data(wrap(tables().variables)).value().as<Vec<float>>();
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
  const auto fill = [&](std::span<float> table) {
    for (const auto variable : kVariables) {
      const std::span<const float> values = floats_of(arrays[variable]);
      for_each_position(variable, dim_, samples_, [&](std::int64_t in_array, std::int64_t in_table) {
        table[in_table] = values[in_array];
      });
    }
  };
  tables_ = std::make_shared<const Tables>(Tables{Tables::filled(dim_, samples_, fill)});
}

WeightedMinHash WeightedMinHash::persist(const Context& context) const {
  const auto keep = [&](const ir::Expr& graph) {
    return unwrap(*detail::held_data(context.persist(wrap(graph))));
  };
  const auto fetch = [&](const ir::Expr& graph) { return unwrap(context.evaluate(wrap(graph))); };
  Tables kept = tables();
  kept.variables = unwrap(context.persist(wrap(kept.variables)));
  if (kept.ranking) kept.ranking = kept.ranking->persist({keep, ir::in_turn, fetch});
  return {std::make_shared<const Tables>(std::move(kept)), dim_, samples_};
}

Lazy<Signatures> WeightedMinHash::operator()(const AnyLazy& matrix) const {
  return Lazy<Signatures>(wrap(tables().sign(unwrap(matrix))));
}

Lazy<Signatures> WeightedMinHash::operator()(const AnyLazy& matrix, std::int64_t begin,
                                             std::int64_t end) const {
  if (begin < 0 || end < begin) {
    throw Error(ErrorCode::invalid_value, "minhash",
                fmt::format("the range of rows is [{}, {}), but needs 0 <= begin <= end", begin, end));
  }
  return Lazy<Signatures>(
      wrap(tables().sign(unwrap(matrix), ops::RowRange{ops::number_input(begin), ops::number_input(end)})));
}

}  // namespace spotweld

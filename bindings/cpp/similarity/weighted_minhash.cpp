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
namespace ops = ir::ops;

namespace {

ops::VariableArray variable_array(ops::MinHashVariable variable, const DenseArray& array, std::int64_t dim,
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
  return {name,
          {static_cast<const float*>(array.data.get()),
           static_cast<std::size_t>(runtime::element_count(samples, dim))}};
}

/// A generator with no variables, of the shape that `r` has.
WeightedMinHash shaped_like(const DenseArray& r) {
  if (r.shape.size() == 2) return WeightedMinHash::deferred(r.shape[1], r.shape[0]);
  throw Error(ErrorCode::invalid_value, "minhash",
              fmt::format("r has shape ({}), but must have (samples, dim)", fmt::join(r.shape, ", ")));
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
    ops::copy_variable(variable, dim_, samples_, table.data(), reinterpret_cast<float*>(bytes.get()));
    return DenseArray{ScalarKind::f32, {samples_, dim_}, bytes};
  };
  return {copy(ops::kR), copy(ops::kLnC), copy(ops::kBeta)};
}

void WeightedMinHash::set_variables(const MinHashVariables& variables) {
  tables_ = std::make_shared<const Tables>(
      Tables{Tables::given(dim_, samples_,
                           {variable_array(ops::kR, variables.r, dim_, samples_),
                            variable_array(ops::kLnC, variables.ln_c, dim_, samples_),
                            variable_array(ops::kBeta, variables.beta, dim_, samples_)})});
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

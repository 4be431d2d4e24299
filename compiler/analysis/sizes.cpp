#include "compiler/analysis/sizes.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/analysis/merges.h"
#include "ir/core/arrays.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// A chain of zips would otherwise cost the square of its length.
constexpr std::size_t kMostSizes = 8;

bool is_integer_literal(const Expr& expr, std::int64_t value) {
  return literal_value(expr) == Scalar::of(value);
}

bool is_length_of_range(const Expr& value) {
  const auto* larger = value.as<Binary>();
  return larger != nullptr && larger->op == BinaryOp::max && is_atom(larger->left) &&
         is_integer_literal(larger->right, 0);
}

}  // namespace

void Sizes::note(const Binding& binding) {
  const auto& [variable, value] = binding;
  Exprs sizes;
  if (value.type().is_vector()) {
    sizes = of(value);
  } else if (const auto* asked = value.as<Length>()) {
    sizes = of(asked->vector);
  } else if (is_length_of_range(value)) {
    sizes = {value};
  } else if (const For* loop = whole_loop(value); loop != nullptr && loop->builder.type().is_structure()) {
    fields_.emplace(variable, of_results(*loop));
  }
  if (!sizes.empty()) known_.emplace(variable, std::move(sizes));
}

Exprs Sizes::of(const Expr& vector) const {
  if (const auto known = known_.find(vector); known != known_.end()) return known->second;
  if (vector.as<Variable>() != nullptr) return {length(vector)};
  if (vector.as<Range>() != nullptr) return of_range(vector);
  if (const auto* written = vector.as<MakeVector>()) return {integer(std::ssize(written->values))};
  if (const auto* array = vector.as<Tabulate>();
      array != nullptr && std::ranges::all_of(array->extents, is_atom))
    return {element_count(array->extents)};
  if (const auto* sorted = vector.as<Sort>()) return of(sorted->vector);
  if (const auto* zipped = vector.as<Zip>()) return of_all(zipped->vectors);
  if (const For* loop = whole_loop(vector)) return of_results(*loop)[0];
  const auto* get = vector.as<GetField>();
  const auto results = get == nullptr ? fields_.end() : fields_.find(get->structure);
  return results == fields_.end() ? Exprs() : results->second[get->index];
}

Exprs Sizes::of_all(const Exprs& vectors) const {
  Exprs all;
  for (const Expr& vector : vectors) {
    const Exprs sizes = of(vector);
    for (const Expr& size : sizes) {
      if (!has_size(all, size)) all.push_back(size);
    }
    if (sizes.empty() || all.size() > kMostSizes) return {};
  }
  return all;
}

Exprs Sizes::of_range(const Expr& range) const {
  if (!counts_from_zero(range)) return {};
  const Expr& end = range.as<Range>()->end;
  if (const auto known = known_.find(end); known != known_.end()) return known->second;
  if (const auto* asked = end.as<Length>()) return of(asked->vector);
  if (const auto count = literal_value(end))
    return {integer(std::max<std::int64_t>(count->as<std::int64_t>(), 0))};
  return is_atom(end) ? Exprs{max(end, 0)} : Exprs();
}

// One for each field of the loop's builder, or for the builder itself.
std::vector<Exprs> Sizes::of_results(const For& loop) const {
  const auto* several = loop.builder.as<MakeStruct>();
  const std::vector<Merges> merges = count_merges(loop);
  std::vector<Exprs> results;
  std::size_t next = 0;
  for (const Expr& builder : several != nullptr ? several->values : Exprs{loop.builder}) {
    Exprs& sizes = results.emplace_back();
    const auto* fresh = builder.as<NewBuilder>();
    if (fresh != nullptr && as_builder(fresh->type)->result().is_vector()) {
      if (fresh->arguments.empty()) {
        if (merges[next].is_once()) sizes = of_all(loop.inputs);
      } else if (fresh->arguments[0].type().is_vector()) {
        sizes = of(fresh->arguments[0]);
      } else if (literal_value(fresh->arguments[0]).value_or(Scalar::of(-1)).as<std::int64_t>() >= 0) {
        sizes = fresh->arguments;
      }
    }
    next += builders_in(builder.type()).size();
  }
  return results;
}

bool counts_from_zero(const Expr& input) {
  const auto* range = input.as<Range>();
  return range != nullptr && is_integer_literal(range->start, 0) && is_integer_literal(range->stride, 1);
}

bool has_size(const Exprs& sizes, const Expr& size) {
  return std::ranges::any_of(sizes, [&](const Expr& other) { return equivalent(other, size); });
}

}  // namespace spotweld::compiler

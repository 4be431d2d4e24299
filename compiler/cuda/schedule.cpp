#include "compiler/cuda/schedule.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/analysis/lanes.h"
#include "compiler/analysis/merges.h"
#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/data/value.h"

namespace spotweld::compiler::cuda {
namespace {

using ir::BuilderKind;
using ir::BuilderType;

// Of a block's 48 KB, what private copies may take while several blocks still share a multiprocessor.
constexpr std::int64_t kSharedBytes = 32768;

bool takes_atomics(const Target& target) {
  return target.strategy == Strategy::copies && target.builder.combiner.custom == nullptr;
}

// How many vectors are in one element, at any depth.
std::size_t inner_vectors(const Type& element) {
  std::size_t count = element.is_vector() ? 1 : 0;
  for (const Type& child : ir::child_types(element)) count += inner_vectors(child);
  return count;
}

Route appending(const Type& element) {
  const Type lengths = Type::structure(std::vector<Type>(1 + inner_vectors(element), ScalarKind::i64));
  return {Method::append, element, BuilderType{BuilderKind::reduce, lengths}};
}

Route staging(const Target& target, const Merges& merges, std::int64_t keys) {
  const bool is_narrow = has_key_limit(target) && std::in_range<std::int32_t>(keys);
  const Type pair =
      Type::structure({is_narrow ? Type(ScalarKind::i32) : target.builder.key, target.builder.value});
  Route route = merges.is_once() && ir::is_flat(pair) ? Route{Method::store, pair} : appending(pair);
  route.is_staged = true;
  return route;
}

Route with_atomics(const Type& value, std::int64_t keys, std::int64_t shared_bytes) {
  std::int64_t bytes = 0;
  for (const Type& leaf : ir::leaves(value)) bytes += size_of(leaf.scalar());
  // In eights, so that each column is whole words.
  const std::int64_t capacity = bytes == 0 ? 0 : shared_bytes / bytes / 8 * 8;
  if (capacity == 0 || keys > capacity) return {Method::atomic, value};
  return {.method = Method::shared, .element = value, .shared_capacity = capacity};
}

std::optional<std::string> obstacle_in(const ir::Expr& code) {
  std::optional<std::string> obstacle;
  for_each_node(code, [&](const ir::Expr& node) {
    if (const auto* call = node.as<ir::Extern>(); call != nullptr && !obstacle)
      obstacle = "cudf[" + call->name + "]";
  });
  return obstacle;
}

}  // namespace

Type Route::argument() const {
  const Type totals = Type::vector(total ? total->value : Type::structure({}));
  return Type::structure({ScalarKind::i64, Type::vector(element), totals, totals});
}

bool Schedule::counts_first() const { return std::ranges::any_of(routes, &Route::counts_first); }

bool Schedule::has_totals() const {
  return std::ranges::any_of(routes, [](const Route& route) { return route.total.has_value(); });
}

std::string Schedule::variant() const {
  std::string text;
  for (const Route& route : routes) {
    const bool is_narrow = route.is_staged && route.element.fields()[0] == ScalarKind::i32;
    text += route.method == Method::shared || is_narrow ? 'n' : 'w';
  }
  return text;
}

bool has_key_limit(const Target& target) {
  return target.builder.kind == BuilderKind::indexed || target.builder.kind == BuilderKind::partition;
}

Schedule make_schedule(const LoopStep& step, std::span<const std::int64_t> numbers) {
  const std::vector<Merges> merges = count_merges(step.loop);
  const auto route_of = [&](std::size_t i) -> Route {
    const Target& target = step.targets[i];
    const BuilderType& builder = target.builder;
    if (takes_atomics(target))
      return with_atomics(builder.value, numbers[i],
                          kSharedBytes / std::ranges::count_if(step.targets, takes_atomics));
    const BuilderType total{BuilderKind::reduce, builder.value, builder.combiner.unfinished()};
    // clang-format off
    switch (target.strategy) {
      case Strategy::reduce: return {Method::reduce, Type::structure({}), total};
      case Strategy::store: return {Method::store, builder.merged()};
      case Strategy::append: return appending(builder.merged());
      case Strategy::scan: return {Method::scan, builder.total(), total};
      default: return staging(target, merges[i], numbers[i]);
    }
    // clang-format on
  };
  Schedule schedule{.has_lanes = !lane_obstacle(step.loop, Machine::gpu)};
  for (std::size_t i = 0; i < step.targets.size(); ++i) schedule.routes.push_back(route_of(i));
  schedule.is_balanced =
      !schedule.has_lanes && std::ranges::any_of(step.loop.inputs, [](const ir::Expr& input) {
        return input.as<ir::Range>() == nullptr && !ir::is_flat(input.type().element());
      });
  return schedule;
}

std::optional<std::string> gpu_obstacle(const LoopStep& step) { return obstacle_in(step.loop.body.body); }
std::optional<std::string> gpu_obstacle(const TaskStep& step) { return obstacle_in(step.code); }

std::string_view describe_on_gpu(const Target& target) {
  constexpr auto kWays = std::to_array<std::string_view>({
      "reduce by warp, by block and by grid",
      "store in place, since the size is known",
      "count, scan the counts, then replay the loop to write",
      "reduce by warp, scan the totals, then replay the loop to scan",
      "stage the values, sort them by key in radix passes, then scan each key's",
      "stage the values, number their keys in an open-addressed table, then merge by number",
      "stage the values, then sort them by key in stable radix passes",
  });
  return takes_atomics(target) ? "merge with atomics, through shared memory if the vector fits there"
                               : kWays.at(static_cast<std::size_t>(target.strategy));
}

}  // namespace spotweld::compiler::cuda

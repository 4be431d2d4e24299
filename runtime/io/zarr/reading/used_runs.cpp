#include "runtime/io/zarr/reading/used_runs.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "ir/core/graph.h"

namespace spotweld::io::zarr {
namespace {

// A run of a deferred input's elements.
struct View {
  const ir::DeferredInput* input;
  Run run;

  [[nodiscard]] View part(std::int64_t start, std::int64_t size) const {
    const std::int64_t begin = run.begin + std::min(start, run.end - run.begin);
    return {input, {begin, begin + std::min(size, run.end - begin)}};
  }
};

std::optional<std::int64_t> fixed_position(const ir::Expr& expr) {
  const auto* literal = expr.as<ir::Literal>();
  const auto* input = expr.as<ir::Input>();
  if (literal == nullptr && (input == nullptr || !input->value->is_scalar())) return std::nullopt;
  const ir::Scalar number = literal != nullptr ? literal->value : input->value->scalar();
  const auto position = static_cast<std::int64_t>(number.bits);
  return number.kind == ScalarKind::i64 && position >= 0 ? std::optional(position) : std::nullopt;
}

// What `expr` gives, if that is just some elements of an input. Chains may be very long, so it gives up
// early.
std::optional<View> view_of(const ir::Expr& expr, int depth_left = 16) {
  if (const auto* input = expr.as<ir::Input>(); input != nullptr && input->value->deferred() != nullptr)
    return View{input->value->deferred(), {0, std::numeric_limits<std::int64_t>::max()}};
  if (depth_left == 0) return std::nullopt;
  const auto part_of = [&](const ir::Expr& vector, const ir::Expr& start, std::optional<std::int64_t> size) {
    const std::optional<View> whole = view_of(vector, depth_left - 1);
    const std::optional<std::int64_t> first = fixed_position(start);
    return whole && first && size ? std::optional(whole->part(*first, *size)) : std::nullopt;
  };
  if (const auto* check = expr.as<ir::Check>()) return view_of(check->value, depth_left - 1);
  if (const auto* slice = expr.as<ir::Slice>())
    return part_of(slice->vector, slice->start, fixed_position(slice->size));
  return std::nullopt;
}

}  // namespace

std::unordered_map<const ir::DeferredInput*, std::vector<Run>> used_runs(const ir::Expr& graph) {
  std::unordered_map<const ir::DeferredInput*, std::vector<Run>> runs;
  const auto add = [&](const View& view) { runs[view.input].push_back(view.run); };
  const auto use = [&](const ir::Expr& expr) {
    if (const std::optional<View> view = view_of(expr)) add(*view);
  };
  use(graph);
  ir::for_each_distinct_node(graph, [&](const ir::Expr& node) {
    if (node.as<ir::Length>() != nullptr) return;
    if (const auto* lookup = node.as<ir::Lookup>(); lookup != nullptr && lookup->vector.type().is_vector()) {
      const std::optional<View> view = view_of(lookup->vector);
      const std::optional<std::int64_t> position = fixed_position(lookup->index);
      if (view && position) return add(view->part(*position, 1));
    }
    // What a view takes of its vector counts where the view is used.
    if (!view_of(node)) return ir::for_each_child(node, use);
    if (const auto* check = node.as<ir::Check>()) {
      use(check->condition);
      std::ranges::for_each(check->details, use);
    }
  });
  return runs;
}

}  // namespace spotweld::io::zarr

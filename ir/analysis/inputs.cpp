#include "ir/analysis/inputs.h"

#include <algorithm>

#include "ir/core/traverse.h"
#include "ir/data/value.h"

namespace spotweld::ir {
namespace {

// A view that is deeper than this is taken for a computation.
constexpr int kDeepestView = 8;

bool views_deferred_at(const Expr& vector, int depth) {
  const auto views = [&](const Expr& part) {
    return depth < kDeepestView && views_deferred_at(part, depth + 1);
  };
  if (const auto* data = vector.as<Input>()) return data->value->deferred() != nullptr;
  if (const auto* zipped = vector.as<Zip>()) return std::ranges::all_of(zipped->vectors, views);
  if (const auto* nested = vector.as<Segments>()) return views(nested->values);
  if (const auto* part = vector.as<Slice>()) return views(part->vector);
  if (const auto* checked = vector.as<Check>()) return views(checked->value);
  if (const auto* labelled = vector.as<As>()) return views(labelled->operand);
  return false;
}

bool has_origin(const Type& type, std::string_view origin) {
  const auto has_it = [&](const Type& child) { return has_origin(child, origin); };
  return type.origin() == origin || (!is_single(type) && std::ranges::any_of(child_types(type), has_it));
}

}  // namespace

bool views_deferred(const Expr& vector) { return views_deferred_at(vector, 0); }

bool views_memory(const Expr& vector) {
  const Expr* node = &vector;
  while (node->as<As>() != nullptr || node->as<Slice>() != nullptr)
    node = node->as<As>() != nullptr ? &node->as<As>()->operand : &node->as<Slice>()->vector;
  const auto* data = node->as<Input>();
  return data != nullptr ? data->value->deferred() == nullptr : node->as<Variable>() != nullptr;
}

bool is_near_deferred(const Expr& graph) {
  constexpr std::size_t kMostNodes = 512;
  std::vector<const Expr*> nodes = {&graph};
  for (std::size_t next = 0; next < nodes.size() && next < kMostNodes; ++next) {
    const auto* data = nodes[next]->as<Input>();
    if (data != nullptr && data->value->deferred() != nullptr) return true;
    for_each_child(*nodes[next], [&](const Expr& child) {
      if (!is_atom(child)) nodes.push_back(&child);
    });
  }
  return false;
}

bool reads_origin(const Expr& graph, std::string_view origin) {
  ExprSet seen;
  for (Exprs left = {graph}; !left.empty();) {
    const Expr node = left.back();
    left.pop_back();
    if (node.as<Input>() != nullptr && has_origin(node.type(), origin)) return true;
    for_each_child(node, [&](const Expr& child) {
      if (seen.insert(child).second) left.push_back(child);
    });
  }
  return false;
}

}  // namespace spotweld::ir

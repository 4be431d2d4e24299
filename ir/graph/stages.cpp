#include "ir/graph/stages.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <ranges>
#include <span>
#include <unordered_map>
#include <utility>

#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/data/value.h"
#include "ir/graph/placement.h"

namespace spotweld::ir {
namespace {

// A loop with one reader tends to fuse, and weighs 1. One with several tends to be stored.
constexpr std::uint32_t kWeightOfShared = 16;
// A stage is long enough for the longest chain that fuses into one loop.
constexpr std::uint32_t kShortestStage = 512;
constexpr std::uint32_t kLongestStage = 4 * kShortestStage;
// What reads a store stays whole for longer, since it streams only within a stage.
constexpr std::uint32_t kDeepestWhole = 2 * kShortestStage;
constexpr std::uint32_t kDeepestStreamed = 4 * kDeepestWhole;
// An array that is no deeper than this waits for its first reader, however early it was written.
constexpr std::uint32_t kDeepestDelayed = 8 * kWeightOfShared;
// In elements. Sums of so many do not overflow.
constexpr double kLargestSize = 0x1p36;
constexpr std::int64_t kUnknownSize = 1 << 20;

constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t kNeverBound = std::numeric_limits<std::uint64_t>::max();

struct Edge {
  std::uint32_t child;
  const Lambda* lambda;  ///< Null for an operand.
};

struct Vertex {
  const Expr* node;
  std::uint64_t serial;
  std::uint32_t first_edge = 0;
  std::uint32_t edge_count = 0;
  /// The serial of the youngest node that binds a variable under it. It is closed if that is no later than
  /// its own.
  std::uint64_t binder = 0;
  std::uint64_t function = 0;  ///< The same, with what lets name in place of their variables.
  std::int64_t size = 1;       ///< About how many elements it has.
  Paths paths;
  bool is_here = false;
  bool is_value = false;  ///< Whether a stage may hand it on.
  std::uint32_t readers = 0;
  std::uint32_t weight = 0;     ///< 0 unless it is a value and a loop.
  std::uint32_t depth = 0;      ///< The weight of the heaviest path down from it.
  std::uint64_t due = 0;        ///< The serial of the node with which it is computed.
  std::uint32_t place = kNone;  ///< Among the values, in the order in which they are computed.
  std::uint32_t last_use = 0;   ///< The place of its last reader.
};

bool is_loop(const Expr& node) {
  return node.as<Result>() != nullptr || own_traits(node.data().node).has_loop;
}

// These have no vertex.
bool is_number(const Expr& node) {
  const auto* data = node.as<Input>();
  return data != nullptr ? data->value->is_scalar() : node.as<Literal>() != nullptr;
}

// A program computes values in the order in which it first reads them. A total that came last would keep its
// step's arrays alive until then.
Expr after(Exprs totals, const Expr& value) {
  if (totals.empty()) return value;
  const std::size_t count = totals.size();
  totals.push_back(value);
  return tuple(std::move(totals))[count];
}

std::optional<double> known_count(const Expr& count) {
  if (const auto* literal = count.as<Literal>())
    return static_cast<double>(literal->value.as<std::int64_t>());
  const auto* data = count.as<Input>();
  if (data == nullptr || !data->value->is_scalar()) return std::nullopt;
  return static_cast<double>(data->value->integer());
}

std::optional<double> known_size(const Expr& node) {
  const auto product = [](const auto& extents) -> std::optional<double> {
    double size = 1;
    for (const Expr& extent : extents) {
      const std::optional<double> count = known_count(extent);
      if (!count) return std::nullopt;
      size = std::clamp(size * *count, 0.0, kLargestSize);
    }
    return size;
  };
  if (is_flat(node.type())) return 1;
  if (const auto* data = node.as<Input>())
    return static_cast<double>(data->value->is_vector() ? data->value->vector().length() : kUnknownSize);
  if (const auto* array = node.as<Tabulate>()) return product(array->extents);
  if (const auto* all = node.as<MatMul>())
    return product(Exprs{all->extents[0], all->extents[1], all->extents[3]});
  if (const auto* part = node.as<Slice>()) return known_count(part->size);
  if (const auto* range = node.as<Range>()) return known_count(range->end);
  return std::nullopt;
}

class Stager {
 public:
  explicit Stager(const Expr& root) {
    collect(root);
    for (const std::uint32_t number : order_) look_down(vertices_[number]);
    vertices_[0].is_here = true;
    for (const std::uint32_t number : std::views::reverse(order_)) pass_down(vertices_[number]);
    for (const std::uint32_t number : order_) measure_depth(vertices_[number]);
  }

  std::vector<GraphStage> stages() && {
    const Vertex& root = vertices_[0];
    if (root.binder == kNeverBound || root.depth <= (reads_store_ ? kDeepestStreamed : kDeepestWhole))
      return {};
    order_values();
    const std::vector<std::uint32_t> ends = choose_ends();
    const auto stage_of = [&](std::uint32_t place) -> std::size_t {
      return std::ranges::lower_bound(ends, place) - ends.begin();
    };
    std::vector<GraphStage> all(ends.size() + 1, GraphStage{*root.node});
    std::vector<Exprs> totals(all.size());
    for (const Vertex* value : values_) {
      const std::size_t maker = stage_of(value->place);
      if (value->weight > 0 && is_flat(value->node->type())) totals[maker].push_back(*value->node);
      if (const std::size_t reader = stage_of(value->last_use); reader > maker) {
        all[maker].outputs.push_back(*value->node);
        all[reader].released.push_back(*value->node);
      }
    }
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i].root = after(std::move(totals[i]), i < ends.size() ? tuple(all[i].outputs) : *root.node);
    return all;
  }

 private:
  [[nodiscard]] std::span<const Edge> edges_of(const Vertex& vertex) const {
    return std::span(edges_).subspan(vertex.first_edge, vertex.edge_count);
  }

  std::uint32_t number_of(const Expr& node) {
    const auto next = static_cast<std::uint32_t>(vertices_.size());
    const std::uint32_t number =
        node.shared().use_count() > 1 ? numbers_.try_emplace(&node.data(), next).first->second : next;
    if (number == next)
      vertices_.push_back({.node = &node, .serial = node.data().serial, .first_edge = kNone});
    return number;
  }

  // A let's variable has an edge to its value.
  void expand(std::uint32_t number) {
    const Expr& node = *vertices_[number].node;
    const auto first = static_cast<std::uint32_t>(edges_.size());
    const auto link = [&](const Expr& child, const Lambda* lambda) {
      if (!is_number(child)) edges_.push_back({number_of(child), lambda});
    };
    const auto bind = [&](const Expr& variable) {
      std::uint64_t& binder = vertices_[number_of(variable)].binder;
      binder = std::max(binder, node.data().serial);
    };
    for_each_part(
        node.data().node, [&link](const Expr& operand) { link(operand, nullptr); },
        [&link, &bind](const Lambda& lambda) {
          std::ranges::for_each(lambda.parameters, bind);
          link(lambda.body, &lambda);
        });
    if (const auto* block = node.as<Let>()) {
      for (std::size_t edge = first; const auto& [variable, value] : block->bindings) {
        bind(variable);
        named_.try_emplace(&variable.data(), is_number(value) ? kNone : edges_[edge++].child);
      }
    } else if (node.as<Variable>() != nullptr) {
      const auto named = named_.find(&node.data());
      if (named != named_.end() && named->second != kNone) edges_.push_back({named->second, nullptr});
    }
    vertices_[number].first_edge = first;
    vertices_[number].edge_count = edges_.size() - first;
  }

  // With no recursion, since the graph is deep.
  void collect(const Expr& root) {
    constexpr std::size_t kUsualWidth = 4;
    vertices_.reserve(kUsualWidth * root.data().height);
    numbers_.reserve(vertices_.capacity() / 2);
    expand(number_of(root));
    for (std::vector<std::pair<std::uint32_t, std::uint32_t>> stack = {{0, 0}}; !stack.empty();) {
      auto& [number, next_edge] = stack.back();
      if (next_edge == vertices_[number].edge_count) {
        order_.push_back(number);
        stack.pop_back();
        continue;
      }
      const std::uint32_t child = edges_of(vertices_[number])[next_edge++].child;
      if (vertices_[child].first_edge != kNone) continue;
      expand(child);
      stack.emplace_back(child, 0);
    }
  }

  void look_down(Vertex& vertex) {
    const Expr& node = *vertex.node;
    if (node.as<Variable>() != nullptr && vertex.binder == 0) vertex.binder = kNeverBound;
    if (node.as<Variable>() != nullptr && !named_.contains(&node.data())) vertex.function = vertex.binder;
    for (const auto& [child, lambda] : edges_of(vertex)) {
      vertex.binder = std::max(vertex.binder, vertices_[child].binder);
      vertex.function = std::max(vertex.function, vertices_[child].function);
      if (lambda == nullptr) vertex.size = std::max(vertex.size, vertices_[child].size);
    }
    if (const auto* data = node.as<Input>()) reads_store_ |= data->value->deferred() != nullptr;
    // A vecmerger's result is as long as its first vector.
    if (const auto* loop = node.as<For>(); loop != nullptr && loop->builder.as<NewBuilder>() != nullptr &&
                                           !loop->builder.as<NewBuilder>()->arguments.empty())
      vertex.size = vertices_[edges_of(vertex)[loop->inputs.size()].child].size;
    if (const std::optional<double> size = known_size(node))
      vertex.size = std::llround(std::clamp(*size, 1.0, kLargestSize));
  }

  void pass_down(Vertex& vertex) {
    const Expr& node = *vertex.node;
    const bool is_closed = vertex.function <= vertex.serial;
    if (is_closed && node.as<Variable>() == nullptr && node.as<Input>() == nullptr && can_have_name(node)) {
      vertex.is_here = vertex.is_here || vertex.paths.let_out(node, traits(node));
      // A zip is left to the loop that reads it.
      vertex.is_value = vertex.is_here && vertex.binder <= vertex.serial && node.as<Zip>() == nullptr &&
                        !holds(node.type(), LogicalKind::unsupported);
    }
    for (const auto& [number, lambda] : edges_of(vertex)) {
      Vertex& child = vertices_[number];
      child.readers += is_closed && node.as<Length>() != nullptr ? 0 : 1;
      if (lambda != nullptr) {
        child.paths.add((vertex.is_here ? Paths::first_into(node, *lambda) : vertex.paths).through(node));
      } else if (vertex.is_here) {
        child.is_here = true;
      } else {
        child.paths.add(vertex.paths);
      }
    }
  }

  void measure_depth(Vertex& vertex) {
    for (const Edge& edge : edges_of(vertex))
      vertex.depth = std::max(vertex.depth, vertices_[edge.child].depth);
    if (vertex.is_value && is_loop(*vertex.node)) vertex.weight = vertex.readers > 1 ? kWeightOfShared : 1;
    vertex.depth += vertex.weight;
    const bool is_total = vertex.weight > 0 && is_flat(vertex.node->type());
    vertex.due =
        is_total || (vertex.is_value && vertex.depth > kDeepestDelayed) ? vertex.serial : kNeverBound;
  }

  // As they were written, which is the order in which an eager library would have computed them.
  void order_values() {
    for (const std::uint32_t number : std::views::reverse(order_)) {
      Vertex& vertex = vertices_[number];
      if (vertex.is_value && number != 0) values_.push_back(&vertex);
      for (const Edge& edge : edges_of(vertex))
        vertices_[edge.child].due = std::min(vertices_[edge.child].due, vertex.due);
    }
    std::ranges::sort(values_, {}, [](const Vertex* one) { return std::pair(one->due, one->serial); });
    for (std::uint32_t place = 0; Vertex * value : values_) value->place = place++;
    vertices_[0].last_use = values_.size();
    for (const std::uint32_t number : std::views::reverse(order_)) {
      const Vertex& vertex = vertices_[number];
      const std::uint32_t use = vertex.place != kNone ? vertex.place : vertex.last_use;
      for (const Edge& edge : edges_of(vertex))
        vertices_[edge.child].last_use = std::max(vertices_[edge.child].last_use, use);
    }
  }

  // The same at the same point of each time step, and seldom the same at another.
  [[nodiscard]] std::uint64_t signature(const Vertex& vertex, int levels) const {
    const auto* binary = vertex.node->as<Binary>();
    std::uint64_t mixed = vertex.node->data().node.index() << 8U;
    mixed += binary != nullptr ? static_cast<std::uint64_t>(binary->op) : 0;
    for (const Edge& edge : edges_of(vertex).first(levels == 0 ? 0 : std::min(vertex.edge_count, 4U)))
      mixed = (mixed + signature(vertices_[edge.child], levels - 1)) * 0x9E37'79B9'7F4A'7C15;
    return mixed;
  }

  // Each stage ends after the loop that leaves the fewest elements alive.
  [[nodiscard]] std::vector<std::uint32_t> choose_ends() const {
    constexpr int kSignedLevels = 5;
    std::vector<std::int64_t> freed(values_.size() + 1);
    struct Cut {
      const Vertex* loop;
      std::int64_t alive;
      std::int64_t weight;  ///< Of all that comes before it.
    };
    std::vector<Cut> cuts;
    std::int64_t total = 0;
    for (std::int64_t alive = 0; const Vertex* value : values_) {
      alive += value->size - freed[value->place];
      freed[value->last_use] += value->size;
      if (value->weight > 0) cuts.push_back({value, alive, total += value->weight});
    }
    std::vector<std::uint32_t> ends;
    for (std::int64_t done = 0; total - done > 2 * kShortestStage;) {
      // Near the root, values die for good, and cuts there would be like no other.
      const std::int64_t last = std::min(done + kLongestStage, total - kShortestStage / 2);
      const std::span window(std::ranges::lower_bound(cuts, done + kShortestStage, {}, &Cut::weight),
                             std::ranges::upper_bound(cuts, last, {}, &Cut::weight));
      const std::int64_t least = std::ranges::min_element(window, {}, &Cut::alive)->alive;
      const auto best = std::ranges::min_element(window, {}, [&](const Cut& cut) {
        return std::pair(cut.alive, cut.alive == least ? signature(*cut.loop, kSignedLevels) : 0);
      });
      ends.push_back(best->loop->place);
      done = best->weight;
    }
    return ends;
  }

  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<const ExprData*, std::uint32_t> numbers_{&memory_};
  std::pmr::unordered_map<const ExprData*, std::uint32_t> named_{&memory_};  ///< The values that lets bind.
  std::vector<Vertex> vertices_;                                             ///< The root is the first.
  std::vector<Edge> edges_;
  std::vector<std::uint32_t> order_;  ///< Children first.
  std::vector<Vertex*> values_;       ///< But for the root.
  bool reads_store_ = false;
};

}  // namespace

std::vector<GraphStage> stages_of(const Expr& root) {
  if (root.data().height <= 2 * kDeepestWhole / kWeightOfShared || !traits(root).has_loop) return {};
  return Stager(root).stages();
}

}  // namespace spotweld::ir

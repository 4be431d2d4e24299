#include "ir/ops/components.h"

#include <functional>

#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

/// {higher group, lower group}.
Expr ends_of(const Expr& groups, const Expr& edge) {
  const Expr first = lookup(groups, edge[0]);
  const Expr second = lookup(groups, edge[1]);
  return tuple({max(first, second), min(first, second)});
}

/// The ends of the edges between different groups.
Expr crossing(const Expr& groups, const Expr& edges) {
  const Expr between = map(edges, [&](const Expr& edge) { return ends_of(groups, edge); });
  return filter(between, [](const Expr& edge) { return edge[0] != edge[1]; });
}

/// Each node's root in a forest. A round halves every path.
Expr roots(const Expr& forest) {
  return iterate(forest, [](const Expr& parents) {
    const Expr next = map(parents, [&](const Expr& parent) { return lookup(parents, parent); });
    const Expr moved =
        count_if(zip({parents, next}), [](const Expr& two) { return field(two, 0) != field(two, 1); });
    return tuple({next, moved > 0});
  });
}

/// The rounds of `join_groups`, in which each group also notes the first edge to its new parent.
Expr join_forest(const Expr& forest, const Expr& edges) {
  const auto still_open = [](const Expr& groups, const Expr& all) {
    return filter(all, [&](const Expr& edge) { return lookup(groups, edge[0]) != lookup(groups, edge[1]); });
  };
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr groups = groups_of(state[0]);
    const Expr open = state[1];
    const Expr ends = names("ends", map(open, [&](const Expr& edge) { return ends_of(groups, edge); }));
    const Expr parents = names("parents", collect(ends, vecmerger(groups, BinaryOp::min)));
    const Expr claims = map_with_index(ends, [&](const Expr& position, const Expr& two) {
      return tuple({two[0], if_else(lookup(parents, two[0]) == two[1], position, length(open))});
    });
    const Expr unclaimed = map(groups, [&](const Expr& /*group*/) { return length(open); });
    const Expr chosen = filter(collect(claims, vecmerger(unclaimed, BinaryOp::min)),
                               [&](const Expr& position) { return position < length(open); });
    const Expr earlier = merge_all(links_of(state[0]), appender(open.type().element()));
    const Expr joined = names("joined", roots(parents));
    const Expr left = names("left", still_open(joined, open));
    return names.in(
        tuple({tuple({tuple({joined, collect(gather(open, chosen), earlier)}), left}), length(left) > 0}));
  };
  Names names;
  const Expr first = names("forest", forest);
  const Expr open = names("open", still_open(groups_of(first), edges));
  return names.in(if_else(length(open) > 0, iterate(tuple({first, open}), round)[0], first));
}

}  // namespace

Expr empty_forest(const Expr& count) {
  return tuple({map(range(count), std::identity()),
                result(appender(Type::structure({ScalarKind::i64, ScalarKind::i64})))});
}

Expr groups_of(const Expr& groups) { return groups.type().is_structure() ? groups[0] : groups; }

// Each group hangs itself under its lowest neighbour. One that neither does so nor gains a child has a lower
// neighbour in the next round, so two rounds halve the groups that still have edges.
Expr join_groups(const Expr& groups, const Expr& edges) {
  if (groups.type().is_structure()) return join_forest(groups, edges);
  const auto round = [](const Expr& state) {
    Names names;
    const Expr joined = names("joined", roots(collect(state[1], vecmerger(state[0], BinaryOp::min))));
    const Expr left = names("left", crossing(joined, state[1]));
    return names.in(tuple({tuple({joined, left}), length(left) > 0}));
  };
  return let("groups", groups,
             [&](const Expr& first) { return iterate(tuple({first, crossing(first, edges)}), round)[0]; });
}

}  // namespace spotweld::ir::ops

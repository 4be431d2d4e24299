#include "ir/ops/similarity/search/components.h"

#include "ir/ops/sequence/sequences.h"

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

}  // namespace

// Each group hangs itself under its lowest neighbour. One that neither does so nor gains a child has a lower
// neighbour in the next round, so two rounds halve the groups that still have edges.
Expr join_groups(const Expr& groups, const Expr& edges) {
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

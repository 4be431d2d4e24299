#include "runtime/jobs/anndata/comparison.h"

#include <algorithm>

#include "ir/ops/basic/loops.h"
#include "ir/ops/registry.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/jobs/anndata/graphs.h"

namespace spotweld::jobs::anndata {

bool are_same(const Element& left, const Element& right, runtime::Engine& engine) {
  const auto match = [&](const Member& one, const Member& other) {
    return one.name == other.name && are_same(one.element, other.element, engine);
  };
  if (left.kind != right.kind || left.kind == Element::Kind::unreadable || left.shape != right.shape ||
      left.is_ordered != right.is_ordered || left.attributes != right.attributes ||
      !std::ranges::equal(left.members, right.members, match))
    return false;
  if (left.blocks.empty()) return true;
  const auto items_of = [](const Element& element) {
    if (element.kind == Element::Kind::categorical) return codes_of(element);
    const ir::Expr all = blocks_graph(element);
    return element.kind == Element::Kind::sparse ? ir::ops::rows_of("AnnData", all) : all;
  };
  const ir::Exprs both = {items_of(left), items_of(right)};
  if (both[0].type() != both[1].type()) return false;
  const ir::Expr equal = ir::ops::count_if(ir::zip(both), [](const ir::Expr& pair) {
    return ir::ops::call_on_values("notdistinct", {ir::field(pair, 0), ir::field(pair, 1)});
  });
  return engine.evaluate(equal == ir::length(both[0])).scalar().as<bool>();
}

}  // namespace spotweld::jobs::anndata

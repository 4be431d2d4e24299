#include "ir/ops/relational/query/totals.h"

#include <algorithm>
#include <utility>

#include "ir/graph/bind.h"
#include "ir/ops/scalar/combiners.h"

namespace spotweld::ir::ops {

std::size_t Totals::add(std::string_view kind, const Exprs& operands, const std::function<Total()>& make) {
  const auto known = std::ranges::find_if(totals_, [&](const Entry& entry) {
    return entry.kind == kind && std::ranges::equal(entry.operands, operands, SameNode());
  });
  if (known != totals_.end()) return known - totals_.begin();
  totals_.push_back({kind, operands, make()});
  return totals_.size() - 1;
}

Expr Totals::term() const {
  Exprs terms;
  for (const Entry& entry : totals_) terms.push_back(entry.total.term);
  return tuple(std::move(terms));
}

Expr Totals::identity() const {
  Exprs starts;
  for (const Entry& entry : totals_) starts.push_back(entry.total.identity);
  return as_tree(tuple(std::move(starts)));
}

// Back ends have their fastest ways for the plain operators.
Combiner Totals::combiner(bool is_reversed) const {
  const std::optional<BinaryOp> op = empty() ? BinaryOp::add : totals_[0].total.builtin;
  if (op && std::ranges::all_of(totals_, [&](const Entry& entry) { return entry.total.builtin == op; }))
    return *op;
  const auto combine = [&](const Expr& earlier, const Expr& later) {
    Names names;
    Exprs fields;
    for (const Entry& entry : totals_) {
      const Expr x = names("earlier", (is_reversed ? later : earlier)[fields.size()]);
      const Expr y = names("later", (is_reversed ? earlier : later)[fields.size()]);
      fields.push_back(entry.total.combine(x, y));
    }
    return as_tree(names.in(tuple(std::move(fields))));
  };
  return custom_combiner(identity(), combine, std::ranges::all_of(totals_, [](const Entry& entry) {
                           return entry.total.is_commutative;
                         }));
}

}  // namespace spotweld::ir::ops

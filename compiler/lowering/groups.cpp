#include "compiler/lowering/groups.h"

#include "ir/ops/sequences.h"

namespace spotweld::compiler {

using namespace ir;

Expr group_pairs(const Expr& pairs) {
  const std::vector<Type>& fields = pairs.type().element().fields();
  const Expr nothing = tuple({});
  Names names;
  const Expr all = names("pairs", pairs);
  const Expr keys =
      names("keys", ops::collect(ops::map(all, [&](const Expr& pair) { return tuple({pair[0], nothing}); }),
                                 dictmerger(fields[0], nothing.type(), BinaryOp::add)));
  // A partition moves only flat values, so any others are fetched by their positions.
  const bool moves_values = is_flat(fields[1]);
  const Expr numbered = ops::map_with_index(all, [&](const Expr& i, const Expr& pair) {
    return tuple({find(keys, pair[0]), moves_values ? pair[1] : i});
  });
  Expr groups =
      ops::collect(numbered, partitioner(moves_values ? fields[1] : ScalarKind::i64, length(entries(keys))));
  if (!moves_values) {
    groups = ops::map(groups, [&](const Expr& positions) {
      return ops::map(positions, [&](const Expr& i) { return lookup(all, i)[1]; });
    });
  }
  return names.in(with_values(keys, groups));
}

}  // namespace spotweld::compiler

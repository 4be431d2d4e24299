#include "compiler/lowering/groups.h"

#include "compiler/lowering/partitioned_scatter.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// On a CPU, each block of a partition has a cursor for every group, so beyond this they are split in two
// rounds.
constexpr std::int64_t kMostDirectGroups = 1 << 17;

Expr partition_widely(const Expr& vector, const BinaryFunction& keyed, const Expr& count) {
  const Expr direct = ops::partition(vector, keyed, count);
  const auto split = [](const Expr& groups, const Expr& size, const Expr& partition) {
    const auto widened = [](const Expr&, const Expr& x) {
      return tuple({cast(ScalarKind::i64, x[0]), x[1]});
    };
    return ops::merge_all(ops::partition(partition, widened, size), groups);
  };
  const Expr groups = appender(direct.type().element());
  return if_else(count <= kMostDirectGroups, direct,
                 result(for_each_partition(vector, keyed, count, integer(kPartitionBits), groups, split)));
}

}  // namespace

Expr group_pairs(const Expr& pairs, Machine machine) {
  const std::vector<Type>& fields = pairs.type().element().fields();
  const Expr nothing = tuple({});
  Names names;
  const Expr all = names("pairs", pairs);
  const auto add_key = [&](const Expr& b, const Expr&, const Expr& pair) {
    return merge(b, tuple({pair[0], nothing}));
  };
  const Expr keys =
      names("keys", result(for_each(all, dictmerger(fields[0], nothing.type(), BinaryOp::add), add_key)));
  // A partition moves only flat values, so any others are fetched by their positions.
  const bool moves_values = is_flat(fields[1]);
  const Expr numbered = names("numbered", ops::map_with_index(all, [&](const Expr& i, const Expr& pair) {
                                return tuple({find(keys, pair[0]), moves_values ? pair[1] : i});
                              }));
  const auto partition = machine == Machine::cpu ? partition_widely : ops::partition;
  Expr groups = partition(
      numbered, [](const Expr&, const Expr& entry) { return entry; }, names("count", length(entries(keys))));
  if (!moves_values) {
    groups = ops::map(groups, [&](const Expr& positions) {
      return ops::map(positions, [&](const Expr& i) { return lookup(all, i)[1]; });
    });
  }
  return names.in(with_values(keys, groups));
}

}  // namespace spotweld::compiler

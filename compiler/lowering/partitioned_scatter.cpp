#include "compiler/lowering/partitioned_scatter.h"

#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {

using namespace ir;

Expr for_each_partition(const Expr& source, const BinaryFunction& entry, const Expr& count, const Expr& bits,
                        const Expr& builder, const LoopBody& fill) {
  const auto keyed = [&](const Expr& i, const Expr& element) {
    return let("entry", entry(i, element), [&](const Expr& both) {
      const Expr within = cast(ScalarKind::i32, both[0] & ((integer(1) << bits) - 1));
      return tuple({both[0] >> bits, tuple({within, both[1]})});
    });
  };
  const Expr partitions = ops::partition(source, keyed, ((count - 1) >> bits) + 1);
  return for_each(partitions, builder, [&](const Expr& b, const Expr& number, const Expr& partition) {
    return let("size", min(count - (number << bits), integer(1) << bits),
               [&](const Expr& size) { return fill(b, size, partition); });
  });
}

Expr scatter_within(const Expr& size, const Expr& partition, const BinaryFunction& number) {
  const Expr zeros = ops::map(range(size), [](const Expr&) { return literal(0); });
  return result(
      for_each(partition, vecmerger(zeros, BinaryOp::add), [&](const Expr& b, const Expr& i, const Expr& x) {
        return merge(b, tuple({cast(ScalarKind::i64, x[0]), cast(ScalarKind::i32, number(i, x[1]))}));
      }));
}

}  // namespace spotweld::compiler

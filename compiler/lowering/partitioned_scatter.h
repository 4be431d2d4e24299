#pragma once

#include "ir/core/build.h"

namespace spotweld::compiler {

/// A partition of 2 to this many positions keeps its working memory in a core's own cache.
inline constexpr std::int64_t kPartitionBits = 14;
/// Work that fills fewer partitions than this is done sooner in one task.
inline constexpr std::int64_t kFewestPartitions = 8;

/// Sends values to more positions than a cache holds, in parallel. `entry` makes {position, flat value} of
/// each index and element of `source`, and the positions are below `count`. These are partitioned into
/// partitions of 2 to the `bits` positions. Then `fill` takes `builder` through each partition in order,
/// given its size and its entries: {i32 position within it, value}, in arrival order. `count` and `bits` are
/// atoms.
ir::Expr for_each_partition(const ir::Expr& source, const ir::BinaryFunction& entry, const ir::Expr& count,
                            const ir::Expr& bits, const ir::Expr& builder, const ir::LoopBody& fill);

/// A vec[i32] of `size` that has, at each entry's position, what `number` makes of its index and its value,
/// and 0 elsewhere. No two entries of the partition may share a position.
ir::Expr scatter_within(const ir::Expr& size, const ir::Expr& partition, const ir::BinaryFunction& number);

}  // namespace spotweld::compiler

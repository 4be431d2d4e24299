#pragma once

// Totals by integer keys of a narrow range, at positions in a vector and with no hashing.

#include <cstdint>
#include <vector>

#include "ir/ops/relational/query/pipeline.h"
#include "ir/ops/relational/query/totals.h"

namespace spotweld::ir::ops {

/// Where nearly all of a key's values are thought to lie.
struct LikelyRange {
  std::int64_t low = 0;
  std::int64_t size = 0;
};

/// A vector of {key, totals}, where the key is a struct if there are several `keys`. Those are stored as
/// integers, and have a range each. A row with a key outside its range goes to a hash table instead. The
/// totals are commutative. Groups come in any order, unless it `keeps_order`.
Expr direct_totals(const Pipeline& rows, const Exprs& keys, const std::vector<LikelyRange>& ranges,
                   Totals totals, bool keeps_order, Names& names);

}  // namespace spotweld::ir::ops

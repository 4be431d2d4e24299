#pragma once

#include <cstdint>
#include <vector>

#include "ir/ops/relational/query/direct_totals.h"
#include "ir/ops/relational/query/measure.h"
#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

/// How rows find their groups. It counts only where running totals give all the measures.
struct Grouping {
  enum class Method : std::uint8_t {
    by_value,     ///< Through a hash table of the keys.
    by_handles,   ///< First by the row numbers or the codes at which the strings among the keys lie.
    by_position,  ///< At the keys' places in their `ranges`.
    by_runs       ///< If the one key never falls, each run of it is a group, and nothing is hashed.
  };

  Method method = Method::by_value;
  std::vector<LikelyRange> ranges;
  bool keeps_order = true;  ///< Whether groups must come as first seen.
};

/// An indexable pipeline with a row for each group of `rows`. It defines the symbols of
/// `keys`, and `results`, which stand for the measures. With no keys, the results read none of its variables.
Pipeline aggregated(const Pipeline& rows, const std::vector<Binding>& keys,
                    const std::vector<Measure>& measures, const Exprs& results, Names& names,
                    const Grouping& grouping = {});

}  // namespace spotweld::ir::ops

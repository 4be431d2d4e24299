#pragma once

#include <cstdint>
#include <vector>

#include "ir/ops/relational/query/measure.h"
#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

/// How rows find their groups. It changes no result, and counts only where running totals give all the
/// measures.
enum class GroupingMethod : std::uint8_t {
  by_value,    ///< Through a hash table of the keys.
  by_handles,  ///< First by the row numbers or the codes at which the strings among the keys lie.
  by_runs      ///< If the one key never falls, each run of it is a group, and nothing is hashed.
};

/// An indexable pipeline with a row for each group of `rows`, as first seen. It defines the symbols of
/// `keys`, and `results`, which stand for the measures. With no keys, the results read none of its variables.
Pipeline aggregated(const Pipeline& rows, const std::vector<Binding>& keys,
                    const std::vector<Measure>& measures, const Exprs& results, Names& names,
                    GroupingMethod method = GroupingMethod::by_value);

}  // namespace spotweld::ir::ops

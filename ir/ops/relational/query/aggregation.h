#pragma once

#include <vector>

#include "ir/ops/relational/query/measure.h"
#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

/// An indexable pipeline with a row for each group of `rows`, as first seen. It defines the symbols of
/// `keys`, and `results`, which stand for the measures. With no keys, the results read none of its variables.
Pipeline aggregated(const Pipeline& rows, const std::vector<Binding>& keys,
                    const std::vector<Measure>& measures, const Exprs& results, Names& names);

}  // namespace spotweld::ir::ops

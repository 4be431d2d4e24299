#pragma once

#include <spotweld/accumulate.h>

#include "ir/ops/sparse/accumulate.h"

namespace spotweld::detail {

/// Throws if the options are not valid.
ir::ops::Accumulation accumulation_of(const AnyLazy& row_ids, const AnyLazy& column_ids,
                                      const AccumulateOptions& options);

}  // namespace spotweld::detail

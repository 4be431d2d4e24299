#pragma once

// Reading a table. One that lies in memory is taken apart into the vectors that store it, so that a value is
// decoded only where it is used.

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/data/value.h"
#include "ir/ops/relational/query/pipeline.h"
#include "ir/ops/relational/query/query.h"

namespace spotweld::ir::ops {

/// A column for each field, or one if the elements are no structs.
ScanQuery scan_of(const Expr& table);

/// The columns of a table's row.
Exprs row_of(const Expr& table, const Expr& position);

Pipeline scan_pipeline(const ScanQuery& scan, const Symbols& wanted);

/// What an expression over the columns gives at some rows, worked out now. Nothing if that would be costly,
/// if the table is not at hand, or if it fails.
std::optional<std::vector<Value>> sample_scan(const ScanQuery& scan, const Expr& expression,
                                              const std::vector<std::int64_t>& rows);

}  // namespace spotweld::ir::ops

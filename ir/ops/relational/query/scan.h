#pragma once

// Reading a table. One that lies in memory is taken apart into the vectors that store it, so that a value is
// decoded only where it is used.

#include <cstdint>
#include <functional>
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

/// Whether a column's values are decoded from codes, as those of a dictionary are.
bool is_encoded(const ScanQuery& scan, const Expr& expression);

struct Sampler {
  std::function<Value(std::int64_t)> at;  ///< Of a row. It throws what the expression does.
  bool is_stored = false;                 ///< Whether it only reads a value.
  bool has_loop = false;
};

/// Works out now what an expression over the columns gives. Nothing if that would be costly, or if the table
/// is not at hand.
std::optional<Sampler> sampler_of(const ScanQuery& scan, const Expr& expression);

}  // namespace spotweld::ir::ops

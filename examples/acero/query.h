#pragma once

#include <arrow/acero/options.h>

#include "handles.h"

namespace example {

/// What Acero's nodes "filter", "project" and "aggregate" do, one after another.
struct Query {
  arrow::compute::Expression filter = arrow::compute::literal(true);
  std::vector<arrow::compute::Expression> projections;
  std::vector<std::string> names;  ///< Of the projections.
  std::vector<arrow::FieldRef> keys;
  /// "sum", "mean", "count", "min" or "max", each with "hash_" before it if there are keys.
  std::vector<arrow::compute::Aggregate> aggregates;
};

/// The options of the node "spotweld". Any number of plans may use them.
struct CompiledQuery : arrow::acero::ExecNodeOptions {
  std::shared_ptr<spotweld_batch_program> program;
  std::shared_ptr<arrow::Schema> schema;  ///< The keys, and then the aggregates.
};

/// One program for the whole query, which fuses into one loop.
arrow::Result<CompiledQuery> compile(const Query& query, const arrow::Schema& input);

}  // namespace example

#pragma once

// A query as a plan over a table, in both ways.

#include <arrow/acero/exec_plan.h>
#include <arrow/table.h>

#include "query.h"

namespace example {

inline arrow::acero::Declaration with_own_nodes(const std::shared_ptr<arrow::Table>& table,
                                                const Query& query) {
  using namespace arrow::acero;
  std::vector<Declaration> nodes = {{"table_source", TableSourceNodeOptions(table)}};
  if (query.filter != arrow::compute::literal(true))
    nodes.emplace_back("filter", FilterNodeOptions(query.filter));
  nodes.emplace_back("project", ProjectNodeOptions(query.projections, query.names));
  nodes.emplace_back("aggregate", AggregateNodeOptions(query.aggregates, query.keys));
  return Declaration::Sequence(std::move(nodes));
}

inline arrow::Result<arrow::acero::Declaration> with_spotweld(const std::shared_ptr<arrow::Table>& table,
                                                              const Query& query) {
  ARROW_ASSIGN_OR_RAISE(const CompiledQuery compiled, compile(query, *table->schema()));
  return arrow::acero::Declaration::Sequence(
      {{"table_source", arrow::acero::TableSourceNodeOptions(table)}, {"spotweld", compiled}});
}

}  // namespace example

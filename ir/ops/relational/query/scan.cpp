#include "ir/ops/relational/query/scan.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/constants.h"
#include "ir/analysis/lengths.h"
#include "ir/core/graph.h"
#include "ir/core/typing.h"
#include "ir/data/leaves.h"
#include "ir/data/source.h"
#include "ir/graph/bind.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::ir::ops {
namespace {

Expr without_labels(const Expr& expr) {
  const auto* label = expr.as<As>();
  return label == nullptr ? expr : without_labels(label->operand);
}

// The element of a vector that has a `known_length`.
Expr opened(const Expr& vector, Pipeline& pipeline) {
  if (const auto* label = vector.as<As>(); label != nullptr && label->operand.type().is_vector())
    return with_origins(vector.type().element(), opened(label->operand, pipeline));
  if (const auto* zipped = vector.as<Zip>()) {
    Exprs fields;
    for (const Expr& one : zipped->vectors) fields.push_back(opened(one, pipeline));
    return tuple(std::move(fields));
  }
  if (const For* decoder = mapping_loop(vector); decoder != nullptr && !traits(decoder->body.body).has_loop) {
    Substitution decode;
    decode.add(decoder->index(), pipeline.index());
    for (std::size_t i = 0; i < decoder->inputs.size(); ++i)
      decode.add(decoder->element(i), opened(decoder->inputs[i], pipeline));
    return decode(decoder->body.body.as<Merge>()->value);
  }
  const Value* data = held_value(vector);
  return pipeline.add_input(
      vector, data != nullptr && data->vector().chunks().size() == 1 && !has_source(data->vector()));
}

// A table's columns as vectors of their own, if it is stored so.
std::optional<Exprs> column_vectors(const ScanQuery& scan) {
  if (!known_length(scan.table)) return std::nullopt;
  if (!scan.splits_fields)
    return scan.table.type().element().is_structure() ? std::nullopt : std::optional(Exprs{scan.table});
  const Expr table = without_labels(scan.table);
  if (const auto* zipped = table.as<Zip>()) return zipped->vectors;
  const Value* data = held_value(table);
  if (data == nullptr) return std::nullopt;
  Exprs vectors;
  for (const Expr& column : scan.columns) {
    const Expr values = input(field_of(data->vector(), vectors.size()), Type::vector(column.type()));
    vectors.push_back(as_column(values, scan.table.type().element(), vectors.size()));
  }
  return vectors;
}

// Whether it is small even with each shared node counted each time, as the interpreter would work it out.
bool is_small_tree(const Expr& graph) {
  constexpr int kMostNodes = 64;
  int count = 0;
  const Visit add = [&](const Expr& node) {
    if (++count <= kMostNodes) for_each_child(node, add);
  };
  add(graph);
  return count <= kMostNodes && !traits(graph).has_loop;
}

bool is_cheap_to_interpret(const Expr& graph) {
  bool is_cheap = true;
  for_each_distinct_node(graph, [&](const Expr& node) {
    const Value* data = held_value(node);
    const bool is_far = data == nullptr || (data->is_vector() && has_source(data->vector()));
    const bool is_subquery = node.as<For>() != nullptr && is_closed(node);
    is_cheap =
        is_cheap && node.as<Extern>() == nullptr && !is_subquery && (node.as<Input>() == nullptr || !is_far);
  });
  return is_cheap;
}

}  // namespace

ScanQuery scan_of(const Expr& table) {
  const Type& element = element_type("scan", "the table", table);
  ScanQuery scan{.table = table, .splits_fields = element.is_structure()};
  for (const Type& type : element.is_structure() ? element.fields() : std::vector{element})
    scan.columns.push_back(variable("column", type));
  return scan;
}

Exprs row_of(const Expr& table, const Expr& position) {
  const ScanQuery scan = scan_of(table);
  const Pipeline rows = scan_pipeline(scan, {scan.columns.begin(), scan.columns.end()});
  return rows.at(tuple(rows(scan.columns)), position).as<MakeStruct>()->values;
}

Pipeline scan_pipeline(const ScanQuery& scan, const Symbols& wanted) {
  const auto first =
      std::ranges::find_if(scan.columns, [&](const Expr& one) { return wanted.contains(one); });
  const std::optional<Exprs> vectors = column_vectors(scan);
  if (!vectors) {
    Pipeline pipeline;
    if (const auto* zipped = scan.splits_fields ? without_labels(scan.table).as<Zip>() : nullptr) {
      // A stream reads only those of its columns that are in the graph.
      for (std::size_t i = 0; i < scan.columns.size(); ++i) {
        const Expr& column = scan.columns[i];
        if (wanted.contains(column) || (i == 0 && first == scan.columns.end()))
          pipeline.define(column, with_origins(column.type(), pipeline.add_input(zipped->vectors[i])));
      }
    } else {
      const Expr element = pipeline.add_input(scan.table);
      for (std::size_t i = 0; i < scan.columns.size(); ++i)
        pipeline.define(scan.columns[i], scan.splits_fields ? element[i] : element);
    }
    if (scan.position) pipeline.define(*scan.position, pipeline.index());
    return pipeline;
  }
  // The length of a column that is read anyway, so that the passes see that lookups are within bounds.
  Pipeline pipeline(
      length(first == scan.columns.end() ? scan.table : (*vectors)[first - scan.columns.begin()]));
  for (std::size_t i = 0; i < scan.columns.size(); ++i) {
    const Expr& column = scan.columns[i];
    if (wanted.contains(column))
      pipeline.define(column, with_origins(column.type(), opened((*vectors)[i], pipeline)));
  }
  if (scan.position) pipeline.define(*scan.position, pipeline.index());
  return pipeline;
}

bool is_encoded(const ScanQuery& scan, const Expr& expression) {
  const Pipeline rows = scan_pipeline(scan, variables_in({expression}));
  const Expr handles =
      rows.pack(std::vector<Binding>{{variable("key", expression.type()), rows(expression)}}).row;
  return is_flat(handles.type()) && !variables_in({handles}).contains(rows.index());
}

std::optional<Sampler> sampler_of(const ScanQuery& scan, const Expr& expression) {
  if (!known_length(scan.table)) return std::nullopt;
  const Pipeline pipeline = scan_pipeline(scan, variables_in({expression}));
  if (!pipeline.is_indexable()) return std::nullopt;
  const Expr row = variable("row", ScalarKind::i64);
  const Expr graph = pipeline.at(pipeline(expression), row);
  if (!is_cheap_to_interpret(graph) || !is_closed(let({{row, integer(0)}}, graph))) return std::nullopt;
  const Expr plain = without_labels(graph);
  if (const auto* read = plain.as<Lookup>();
      read != nullptr && read->index.is(row) && held_value(read->vector) != nullptr) {
    return Sampler{[column = held_value(read->vector)->vector()](std::int64_t at) { return column.at(at); },
                   true};
  }
  const auto at = [row, tree = is_small_tree(graph) ? graph : as_tree(graph),
                   environment = Environment()](std::int64_t position) mutable {
    environment.insert_or_assign(row, Scalar::of(position));
    return interpret(tree, environment);
  };
  return Sampler{at, false, traits(graph).has_loop};
}

}  // namespace spotweld::ir::ops

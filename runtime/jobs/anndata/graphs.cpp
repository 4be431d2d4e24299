#include "runtime/jobs/anndata/graphs.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "ir/analysis/lengths.h"
#include "ir/data/elements.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/dense/tensor.h"
#include "ir/ops/registry.h"
#include "ir/ops/scalar/categories.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/matrix_stacking.h"
#include "runtime/graph/strings.h"
#include "runtime/io/arrow/origin.h"
#include "runtime/jobs/anndata/picking.h"
#include "runtime/jobs/zarr_reading.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
namespace ops = ir::ops;

Expr checked_codes(const Element& categorical, std::int64_t least, const std::string& operation,
                   const std::string& noun) {
  const Expr count = ops::number_input(categorical.labels().shape[0]);
  const ir::Failure unnamed{
      ErrorCode::out_of_range, operation,
      "position {position} of " + noun + " has the code {0}, but there are {1} categories"};
  return ops::map(blocks_graph(categorical), [&](const Expr& stored) {
    const Expr code = ir::cast(ScalarKind::i64, stored);
    return ir::check((code >= least) & (code < count), ir::cast(ScalarKind::i32, code), unnamed,
                     {code, count});
  });
}

// Arrow and pandas get such values as a dictionary.
Type as_dictionary(const Type& values) {
  arrow::Field field = arrow::field_of_format("i");
  field.layout = arrow::Layout::dictionary;
  field.children = {arrow::natural_field(values, arrow::Audience::values)};
  return arrow::with_origin_in(values, field);
}

bool came_as_dictionary(const Type& values) {
  return !values.origin().empty() &&
         arrow::natural_field(values, arrow::Audience::values).layout == arrow::Layout::dictionary;
}

Expr categorical_values(const Element& element, runtime::Engine& engine) {
  const Expr categories = ops::map(blocks_graph(element.labels()), ops::payload);
  const Type& value = categories.type().element();
  if (element.is_ordered) {
    std::vector<std::string> texts;
    for (const ir::Value& category : ir::elements_of(engine.evaluate(categories).vector()))
      texts.push_back(ops::format_value(category, value));
    const Type type = ops::category_type(std::move(texts), value);
    return ops::map(codes_of(element), [&](const Expr& code) {
      return ops::valid_when(ir::as(type, ir::max(code, 0)), code >= 0);
    });
  }
  const Expr values = ops::map(codes_of(element), [&](const Expr& code) {
    return ir::if_else(code >= 0, ops::to_nullable(ir::lookup(categories, ir::cast(ScalarKind::i64, code))),
                       ops::null_of(value));
  });
  return ir::with_origins(Type::vector(Type::nullable(as_dictionary(value))), values);
}

// A column that cannot be read is an error only where it is used.
Expr table_values(const Element& table, runtime::Engine& engine) {
  const std::int64_t length = zarr::volume_of(table.shape);
  const auto hollow = [&](const Type& type) {
    return ir::input(ir::Vector(ir::Chunk{ir::Form::structs, length}), Type::vector(type));
  };
  ir::Exprs columns;
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const auto& [name, column] : table.named()) {
    try {
      (void)column.readable();
    } catch (const Error& error) {
      columns.push_back(hollow(Type::unsupported(error.what())));
    }
    if (column.kind != Kind::unreadable) columns.push_back(values_of(column, engine));
    types.push_back(columns.back().type().element());
    names.push_back(name);
  }
  const Type row = Type::structure(std::move(types), std::move(names));
  if (columns.empty()) return hollow(row);
  const Expr rows = columns.size() > 1
                        ? ir::zip(columns)
                        : ops::map(columns[0], [](const Expr& only) { return ir::tuple({only}); });
  return ir::with_origins(Type::vector(row), rows);
}

Element table_of(const Expr& rows, std::int64_t length, runtime::Engine& engine) {
  const Type& row = rows.type().element();
  std::vector<Member> columns;
  for (std::size_t i = 0; i < row.fields().size(); ++i) {
    const Expr column = ops::map(rows, [&](const Expr& one) { return ir::field(one, i); });
    columns.push_back(
        {row.field_names().empty() ? std::to_string(i) : row.field_names()[i],
         element_of(ir::with_origins(Type::vector(row.fields()[i]), column), Extents{length}, engine)});
  }
  return Element::table(kUnnamedIndex, counting_index(length), std::move(columns));
}

Element enum_element(const Expr& values, const Extents& shape) {
  const Type& type = values.type().element().non_null();
  const Expr codes = ops::map(values, [](const Expr& value) {
    return ir::if_else(ops::is_valid(value), ir::as_stored(ops::payload(value)),
                       ir::literal(std::int32_t{-1}));
  });
  const ir::Vector categories = ops::categories_of(type);
  return Element::categorical(
      Element::of(codes, shape),
      Element::of(ir::input(categories, Type::vector(type.category_values())), {categories.length()}), true);
}

Element matrix_element(const Expr& matrix, Extents shape, runtime::Engine& engine) {
  shape.resize(2, -1);
  if (shape[0] < 0) shape[0] = engine.evaluate(ops::row_count_of(matrix)).integer();
  if (shape[1] < 0) shape[1] = engine.evaluate(ops::column_count_of(matrix)).integer();
  return Element::of(matrix, shape);
}

}  // namespace

Expr evaluated(const Expr& graph, runtime::Engine& engine) {
  return ir::input(engine.evaluate(graph), graph.type());
}

std::int64_t evaluated_length(const Expr& vector, runtime::Engine& engine) {
  const std::optional<std::int64_t> known = ir::known_length(vector);
  return known ? *known : engine.evaluate(ir::length(vector)).integer();
}

Expr blocks_graph(const Element& element) {
  if (element.readable().blocks.empty()) refuse_element(element, "an array or a matrix");
  ir::Exprs blocks;
  for (const Block& block : element.blocks) blocks.push_back(graph_of(block));
  if (blocks.size() == 1) return blocks[0];
  return element.kind == Kind::sparse ? ops::vstack(blocks) : ops::call_on_values("concat", blocks);
}

Expr values_of(const Element& element, runtime::Engine& engine) {
  if (element.kind == Kind::categorical) return categorical_values(element, engine);
  const bool has_fields = element.kind == Kind::table || element.kind == Kind::records;
  const Expr values = has_fields ? table_values(element, engine) : blocks_graph(element);
  return element.shape.empty() ? ir::lookup(values, ir::integer(0)) : values;
}

Expr matrix_of(const Element& element) {
  const Expr values = blocks_graph(element);
  if (element.kind == Kind::sparse) return values;
  if (element.shape.size() != 2) refuse_element(element, "a matrix");
  return ops::call_on_values(
      "from_dense", {values, ops::number_input(element.shape[0]), ops::number_input(element.shape[1])});
}

Expr codes_of(const Element& categorical) {
  if (categorical.readable().kind != Kind::categorical) refuse_element(categorical, "a categorical");
  return checked_codes(categorical, -1, "AnnData", "a categorical");
}

Expr names_of(const Element& index, const std::string& operation) {
  if (index.kind == Kind::categorical)
    return ops::gather(names_of(index.labels(), operation), checked_codes(index, 0, operation, "the index"));
  const Expr names = blocks_graph(index);
  if (names.type().element().is_string()) return names;
  const ir::Failure absent{ErrorCode::invalid_value, operation, "position {position} of the index is null"};
  return ops::map(names, [&](const Expr& name) {
    const Expr present = ir::check(ops::is_valid(name), ops::payload(name), absent);
    return present.type().is_string() ? present : ops::call_on_values("str", {present});
  });
}

std::vector<std::string> evaluated_names(const Element& table, const std::string& operation,
                                         runtime::Engine& engine) {
  return runtime::strings_in(engine.evaluate(names_of(table.labels(), operation)).vector().chunks().front());
}

Element element_of(const Expr& given, Extents extents, runtime::Engine& engine) {
  const Expr values = repeatable(given, engine);
  if (ops::is_matrix(values.type())) return matrix_element(values, extents, engine);
  if (ops::is_csc(values.type())) return element_of(ops::to_csr(values), extents, engine);
  if (!values.type().is_vector()) return Element::of(ir::make(ir::MakeVector{{values}}), {});
  if (extents.empty()) extents = {-1};
  if (extents[0] < 0) {
    extents[0] = 1;
    extents[0] = evaluated_length(values, engine) / std::max<std::int64_t>(zarr::volume_of(extents), 1);
  }
  ir::dense::expect_known("AnnData", extents);
  if (const auto length = ir::known_length(values); length && length != zarr::volume_of(extents)) {
    throw Error(ErrorCode::invalid_value, "AnnData",
                fmt::format("{} elements do not fill the shape {}", *length, ir::dense::to_string(extents)));
  }
  const Type& item = values.type().element();
  if (extents.size() > 1) return Element::of(values, extents);
  if (item.is_structure()) return table_of(values, extents[0], engine);
  if (item.non_null().is(LogicalKind::category)) return enum_element(values, extents);
  return came_as_dictionary(item) ? categorized(values, extents[0], engine) : Element::of(values, extents);
}

Element strings_element(const std::vector<std::string>& texts) {
  return Element::of(ir::input(runtime::string_vector(texts), Type::vector(Type::string())),
                     {std::ssize(texts)});
}

Element counting_index(std::int64_t length) {
  const auto spell = [](const Expr& number) { return ops::call_on_values("str", {number}); };
  return Element::of(ops::map(ir::range(ops::number_input(length)), spell), {length});
}

Expr sorted_distinct(const Expr& values) {
  const Expr distinct = ops::call_on_values("unique", {ops::drop_nulls(values)});
  return ir::with_origins(Type::vector(distinct.type().element().with_origin({})),
                          ops::sort_by(distinct, std::identity()));
}

Expr codes_among(const Expr& categories, const Expr& values) {
  const Expr index = ops::key_set(categories);
  return ops::map(values, [&](const Expr& value) {
    return ir::if_else(ops::is_valid(value), ir::cast(ScalarKind::i32, ir::find(index, ops::payload(value))),
                       ir::literal(std::int32_t{-1}));
  });
}

Element categorized(const Expr& values, std::int64_t length, runtime::Engine& engine) {
  const Expr categories = evaluated(sorted_distinct(values), engine);
  return Element::categorical(Element::of(codes_among(categories, values), {length}),
                              Element::of(categories, {evaluated_length(categories, engine)}), false);
}

}  // namespace spotweld::jobs::anndata

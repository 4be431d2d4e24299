#include "runtime/jobs/anndata/stacking.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <spotweld/promotion.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/dense/elementwise.h"
#include "ir/ops/registry.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/jobs/anndata/comparison.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/picking.h"
#include "runtime/jobs/anndata/selection.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
using Places = std::vector<std::int64_t>;
namespace ops = ir::ops;
namespace dense = ir::dense;

// What stands for an item that is absent.
Expr filler_for(const Element& element) {
  const Type& type = element.item_type();
  if (element.kind == Kind::categorical) return ir::literal(std::int32_t{-1});
  if (element.shape.size() == 1 || !type.is_scalar()) return ops::null_of(type.non_null());
  const ScalarKind kind = is_float(type.scalar()) ? type.scalar() : ScalarKind::f64;
  return ir::cast(kind, ir::literal(std::numeric_limits<double>::quiet_NaN()));
}

Expr converted(const Expr& value, const Type& type) {
  return ops::coerce(value.type().non_null() == type.non_null() ? value : ops::convert(value, type), type);
}

Element spread_axis(const Element& element, std::size_t axis, const Positions& picks) {
  std::array<Positions, 2> present;
  if (picks == nullptr || std::ranges::count(*picks, kAbsent) == 0) {
    present[axis] = picks;
    return picked(element, present);
  }
  Extents shape = element.shape;
  shape[axis] = std::ssize(*picks);
  const Expr filler = filler_for(element);
  Element result = element;
  result.shape = shape;
  if (element.shape[axis] == 0) {
    const Expr count = ops::number_input(dense::size_of(shape));
    result.blocks = {{ops::map(ir::range(count), [&](const Expr&) { return filler; }), shape}};
    return result;
  }
  Places places = *picks;
  std::ranges::replace(places, kAbsent, 0);
  present[axis] = std::make_shared<const Places>(std::move(places));
  Extents along(shape.size(), 1);
  along[axis] = shape[axis];
  const std::array operands = {dense::tensor_of(blocks_graph(picked(element, present)), shape),
                               dense::tensor_of(positions_input(picks), along)};
  const dense::Tensor filled = dense::map("concat_anndata", operands, [&](const ir::Exprs& both) {
    return ir::if_else(both[1] < 0, filler, converted(both[0], filler.type()));
  });
  result.blocks = {{dense::flat(filled), shape}};
  return result;
}

// So many rows that are all absent.
Element absent_like(const Element& model, std::int64_t count) {
  const auto none = std::make_shared<const Places>();
  return spread(picked(model, {none, nullptr}), {std::make_shared<const Places>(count, kAbsent), nullptr});
}

Type common_item(const Type& left, const Type& right, const std::string& path) {
  std::optional<Type> common = ops::common_type(left.non_null(), right.non_null());
  if (left.non_null().is_scalar() && right.non_null().is_scalar()) {
    common = detail::common_kind({left.non_null().scalar(), false}, {right.non_null().scalar(), false})
                 .value_or(ScalarKind::f64);
  }
  if (!common) {
    refuse_concatenating(path, "it holds " + left.non_null().to_string() + " in one dataset, and " +
                                   right.non_null().to_string() + " in another");
  }
  return left.is_nullable() || right.is_nullable() ? Type::nullable(*common) : *common;
}

Block block_as(const Block& block, const Type& item) {
  if (!ops::is_matrix(block.values.type())) {
    if (block.values.type().element() == item) return block;
    return {ops::map(graph_of(block), [&](const Expr& value) { return converted(value, item); }),
            block.picked_shape()};
  }
  if (ops::value_type(block.values.type()) == item) return block;
  const Expr matrix = graph_of(block);
  const Expr rows = ops::map(ops::rows_of("concat_anndata", matrix), [&](const Expr& row) {
    return ops::map(
        row, [&](const Expr& entry) { return ir::tuple({entry[0], ir::cast(item.scalar(), entry[1])}); });
  });
  return {ops::with_rows(matrix, rows), block.picked_shape()};
}

// They have one kind.
Element end_to_end(const std::vector<Element>& parts, const std::string& path) {
  Element whole = parts.front();
  Type item = whole.item_type();
  whole.shape[0] = 0;
  whole.blocks.clear();
  for (const Element& part : parts) {
    if (!std::equal(part.shape.begin() + 1, part.shape.end(), whole.shape.begin() + 1, whole.shape.end()))
      refuse_concatenating(path, "it is " + parts.front().description() + " in one dataset, and " +
                                     part.description() + " in another");
    item = common_item(item, part.item_type(), path);
    whole.shape[0] += part.shape[0];
    whole.is_subset |= part.is_subset;
  }
  for (const Element& part : parts) {
    for (const Block& block : part.blocks) whole.blocks.push_back(block_as(block, item));
  }
  return whole;
}

// Gives them all the same categories: those that they have, if they agree, or else the sorted union.
void share_categories(std::vector<Element>& parts, const std::string& path, runtime::Engine& engine) {
  const auto agrees = [&](const Element& part) {
    return part.is_ordered == parts.front().is_ordered &&
           are_same(part.labels(), parts.front().labels(), engine);
  };
  if (std::ranges::all_of(parts, agrees)) return;
  std::vector<Element> labels;
  for (const Element& part : parts) labels.push_back(part.labels());
  const Expr all = evaluated(sorted_distinct(blocks_graph(end_to_end(labels, path))), engine);
  const Element categories = Element::of(all, {evaluated_length(all, engine)});
  for (Element& part : parts) {
    const Expr own = ops::map(blocks_graph(part.labels()), [&](const Expr& value) {
      return converted(ops::payload(value), all.type().element());
    });
    const Expr moves = evaluated(codes_among(all, own), engine);
    const Expr codes = ops::map(codes_of(part), [&](const Expr& code) {
      return ir::if_else(code < 0, code, ir::lookup(moves, ir::cast(ScalarKind::i64, code)));
    });
    Element numbers = Element::of(codes, part.shape);
    numbers.is_subset = part.is_subset;
    part = Element::categorical(std::move(numbers), categories, false);
  }
}

// Beside plain values, a categorical is its values too.
void share_kind(std::vector<Element>& parts, runtime::Engine& engine) {
  if (std::ranges::count(parts, Kind::array, &Element::kind) == 0) return;
  for (Element& part : parts) {
    if (part.kind != Kind::categorical) continue;
    part.is_ordered = false;
    part = Element::of(values_of(part, engine), part.shape);
  }
}

Element stacked_tables(const std::vector<Element>& tables, const std::string& path, runtime::Engine& engine) {
  std::vector<const Element*> all;
  std::vector<Element> indices;
  std::string index_name = tables.front().members.front().name;
  for (const Element& table : tables) {
    all.push_back(&table);
    indices.push_back(Element::of(names_of(table.labels(), path), table.shape));
    if (table.members.front().name != index_name) index_name = kUnnamedIndex;
  }
  Element whole = Element::table(index_name, end_to_end(indices, path), {});
  for (const std::string& name : member_names(all)) {
    std::vector<Rows> columns;
    for (const Element& table : tables) {
      const Element* const column = table.find(name);
      columns.push_back({table.shape[0], column != nullptr ? std::optional(*column) : std::nullopt});
    }
    whole.set(name, stacked(columns, fmt::format("{}/{}", path, name), engine));
  }
  return whole;
}

}  // namespace

void refuse_concatenating(const std::string& path, const std::string& cause) {
  throw Error(ErrorCode::invalid_value, "concat_anndata",
              path + ": " + cause + "\n  hint: change it or remove it first, with replace");
}

std::vector<std::string> member_names(const std::vector<const Element*>& elements) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Element* element : elements) {
    if (element == nullptr) continue;
    for (const Member& member : element->named()) {
      if (seen.insert(member.name).second) names.push_back(member.name);
    }
  }
  return names;
}

Element spread(const Element& element, const std::array<Positions, 2>& picks) {
  if (element.kind == Kind::array || element.kind == Kind::categorical)
    return spread_axis(spread_axis(element, 0, picks[0]), 1, picks[1]);
  if (element.kind != Kind::table && element.kind != Kind::records) return picked(element, picks);
  Element whole = element;
  for (Member& member : whole.members) member.element = spread(member.element, picks);
  if (picks[0] != nullptr) whole.shape[0] = std::ssize(*picks[0]);
  return whole;
}

Element stacked(const std::vector<Rows>& parts, const std::string& path, runtime::Engine& engine) {
  const Element& model =
      *std::ranges::find_if(parts, [](const Rows& rows) { return rows.element.has_value(); })->element;
  std::vector<Element> all;
  for (const auto& [count, element] : parts) {
    if (element && element->kind == Kind::unreadable) return *element;
    if (element && element->kind != Kind::table && element->blocks.empty())
      refuse_concatenating(path, "it is " + element->description() + ", which cannot be stacked");
  }
  for (const auto& [count, element] : parts) {
    const bool lacks_table = !element && model.kind == Kind::table;
    all.push_back(element       ? *element
                  : lacks_table ? Element::table(kUnnamedIndex, counting_index(count), {})
                                : absent_like(model, count));
    if (!element) all.back().is_subset = false;
  }
  share_kind(all, engine);
  for (const Element& part : all) {
    if (part.kind != all.front().kind)
      refuse_concatenating(path, "it is " + all.front().description() + " in one dataset, and " +
                                     part.description() + " in another");
  }
  if (model.kind == Kind::table) return stacked_tables(all, path, engine);
  if (all.front().kind == Kind::categorical) share_categories(all, path, engine);
  return end_to_end(all, path);
}

}  // namespace spotweld::jobs::anndata

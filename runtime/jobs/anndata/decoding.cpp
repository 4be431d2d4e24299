#include "runtime/jobs/anndata/decoding.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "ir/interpreter/watch.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
namespace ops = ir::ops;

// Links can make a group its own member.
struct TooDeep {};
constexpr int kDeepest = 64;

template <class Read>
auto read_attribute(const StoredNode& node, const Read& read) {
  const Json attributes = node.attributes();
  try {
    return read(attributes);
  } catch (const io::Fault& fault) {
    io::fail(node.name(), std::string("the attribute ") + fault.what());
  }
}

std::string encoding_of(const StoredNode& node) {
  return read_attribute(node, [](const Json& all) { return zarr::text_member(all, zarr::kEncoding, ""); });
}

bool is_set(const Json& flag) { return flag == true || flag == 1; }

template <class Decode>
Element or_unreadable(const Decode& decode) try {
  ir::poll();
  return decode();
} catch (const Error& error) {
  if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::deadline_exceeded) throw;
  return {.kind = Kind::unreadable, .failure = std::current_exception()};
}

Element stored_array(const StoredNode& array, const std::optional<std::string>& field = std::nullopt) {
  if (array.is_group()) io::fail(array.name(), "this is a group, but must be an array");
  Element element = Element::of(array.read(field), array.shape());
  element.blocks.front().is_stored = true;
  return element;
}

Element decode_array(const StoredNode& array) {
  Element records{Kind::records, array.shape()};
  for (const std::string& field : array.fields())
    records.members.push_back({field, stored_array(array, field)});
  return records.members.empty() ? stored_array(array) : records;
}

void check_length(const StoredNode& node, const Element& column, const Extents& shape, const char* other) {
  if (column.shape == shape && !column.blocks.empty()) return;
  io::fail(node.name(), fmt::format("it is {}, but {} has the length {}", column.description(), other,
                                    zarr::volume_of(shape)));
}

Element decode_nullable(const StoredNode& group) {
  const Element values = stored_array(*member_of(group, "values"));
  const std::unique_ptr<StoredNode> mask_node = member_of(group, "mask");
  const Element mask = stored_array(*mask_node);
  check_length(*mask_node, mask, values.shape, "values");
  if (!mask.item_type().is_scalar())
    io::fail(mask_node->name(), "it must hold bools", ErrorCode::type_mismatch);
  const auto unless_masked = [](const Expr& pair) {
    return ops::valid_when(ir::field(pair, 0), ir::field(pair, 1) == 0);
  };
  return Element::of(ops::map(ir::zip({values.blocks[0].values, mask.blocks[0].values}), unless_masked),
                     values.shape);
}

Element categorical_of(const StoredNode& codes, const StoredNode& categories, const Json& ordered) {
  Element numbers = decode_vector(codes);
  if (const Type& type = numbers.item_type(); !type.is_scalar() || !is_integer(type.scalar()))
    io::fail(codes.name(), "codes must be integers, not " + type.to_string(), ErrorCode::type_mismatch);
  Element values = categories.is_group() ? decode_nullable(categories) : decode_vector(categories);
  if (values.shape.size() != 1) io::fail(categories.name(), "it must have one axis");
  return Element::categorical(std::move(numbers), std::move(values), is_set(ordered));
}

Element decode_categorical(const StoredNode& group) {
  return categorical_of(*member_of(group, "codes"), *member_of(group, "categories"),
                        zarr::member(group.attributes(), "ordered"));
}

Element decode_column(const StoredNode& frame, const std::string& name) {
  const std::unique_ptr<StoredNode> column = member_of(frame, name);
  if (column->is_group())
    return column->find("codes") ? decode_categorical(*column) : decode_nullable(*column);
  if (!column->attributes().contains("categories")) return decode_vector(*column);
  // As anndata 0.7 stored a categorical.
  const std::unique_ptr<StoredNode> categories = member_of(frame, "__categories/" + name);
  return categorical_of(*column, *categories, zarr::member(categories->attributes(), "ordered"));
}

std::vector<std::string> column_names(const Json& attributes) {
  constexpr const char* kOrder = "column-order";
  const Json& order = zarr::member(attributes, kOrder);
  if (order.is_string()) return {order.get<std::string>()};
  if (order.is_null()) return {};
  if (!order.is_array() || !std::all_of(order.begin(), order.end(), std::mem_fn(&Json::is_string)))
    zarr::reject(kOrder, order, "a list of names");
  return order;
}

Element decode_table(const StoredNode& frame) {
  auto [index_name, index] = decode_index(frame);
  Element table = Element::table(std::move(index_name), std::move(index), {});
  if (!frame.is_group()) {
    const std::vector<std::string> fields = frame.fields();
    for (std::size_t i = 1; i < fields.size(); ++i)
      table.set(fields[i], or_unreadable([&] { return stored_array(frame, fields[i]); }));
    return table;
  }
  for (const std::string& name : read_attribute(frame, column_names)) {
    table.set(name, or_unreadable([&] {
                Element column = decode_column(frame, name);
                check_length(*member_of(frame, name), column, table.shape, "the index");
                return column;
              }));
  }
  return table;
}

Element decode_node(const StoredNode& node, int depth);

Element decode_mapping(const StoredNode& group, int depth) {
  if (depth > kDeepest) throw TooDeep();
  Element mapping = Element::mapping();
  for (const std::string& name : group.members())
    mapping.members.push_back(
        {name, or_unreadable([&] { return decode_node(*member_of(group, name), depth + 1); })});
  return mapping;
}

Element decode_node(const StoredNode& node, int depth) {
  const std::string encoding = encoding_of(node);
  if (encoding == "null") return {};
  if (!node.is_group()) return decode_array(node);
  if (encoding == "csr_matrix" || encoding == "csc_matrix") return decode_sparse(node);
  if (encoding == "dataframe") return decode_table(node);
  if (encoding == "categorical") return decode_categorical(node);
  if (encoding.starts_with("nullable-")) return decode_nullable(node);
  const Json attributes = node.attributes();
  if (attributes.contains("h5sparse_format")) {
    io::fail(node.name(), "it is from before anndata 0.7\n  hint: read it with anndata, and write it again",
             ErrorCode::unsupported);
  }
  Element mapping = decode_mapping(node, depth);
  if (!encoding.empty() && encoding != "dict")
    mapping.attributes = attributes.dump(-1, ' ', false, Json::error_handler_t::replace);
  return mapping;
}

Element fitting(Element element, const std::string& name, const Part& part,
                std::array<std::int64_t, 2> shape) {
  const std::string why = element.kind == Kind::null ? "" : misfit(element, part.axes, shape);
  return why.empty() ? std::move(element) : Element::unreadable(name, why);
}

Element decode_part(const StoredNode& node, const Part& part, std::array<std::int64_t, 2> shape) {
  Element element = decode_node(node, 0);
  if (!part.is_mapping || element.kind == Kind::null)
    return fitting(std::move(element), node.name(), part, shape);
  if (element.kind != Kind::mapping)
    io::fail(node.name(), "it is " + element.description() + ", and no mapping");
  for (auto& [name, member] : element.members)
    member = fitting(std::move(member), node.name() + '/' + name, part, shape);
  return element;
}

// `root` has "obs" already.
Element with_parts(Element root, const StoredNode& group) {
  root.set("var", decode_table(*member_of(group, "var")));
  for (const Part& part : std::span(kParts).subspan(2)) {
    const std::string name(part.name);
    Element element = or_unreadable([&] {
      const std::unique_ptr<StoredNode> node = group.find(name);
      return node != nullptr ? decode_part(*node, part, shape_of(root)) : Element();
    });
    if (element.kind != Kind::null) root.set(name, std::move(element));
  }
  return root;
}

Element decode_raw(const StoredNode& group, const Element& obs) {
  const std::unique_ptr<StoredNode> node = group.find(kRaw);
  if (node == nullptr || encoding_of(*node) == "null") return {};
  Element raw = with_parts(Element::mapping({{"obs", obs}}), *node);
  raw.remove("obs");
  return raw;
}

// A view may leave entries out at either end. In a store, that is a sign of a lost chunk.
Expr spanning(const Expr& indptr, const Expr& data) {
  const Expr given = ops::as_positions("open_csr", "indptr", indptr);
  const Expr offsets =
      ir::check(ir::length(given) > 0, given, {ErrorCode::invalid_value, "open_csr", "indptr is empty"});
  const Expr first = ir::cast(ScalarKind::i64, ir::lookup(offsets, ir::integer(0)));
  const Expr last = ir::cast(ScalarKind::i64, ir::lookup(offsets, ir::length(offsets) - 1));
  const Expr count = ir::length(data);
  const ir::Failure partial{ErrorCode::invalid_value, "open_csr",
                            "indptr runs from {0} to {1}, but must run from 0 to {2}, the length of data"};
  return ir::check((first == 0) & (last == count), offsets, partial, {first, last, count});
}

}  // namespace

std::unique_ptr<StoredNode> member_of(const StoredNode& group, const std::string& name) {
  std::unique_ptr<StoredNode> member = group.find(name);
  if (member == nullptr) io::fail(group.name(), "it has no member " + io::excerpt(name), ErrorCode::io);
  return member;
}

Element decode_vector(const StoredNode& array) {
  Element element = stored_array(array);
  if (element.shape.size() != 1) io::fail(array.name(), "it must have one axis");
  return element;
}

Element decode_sparse(const StoredNode& group, const Extents& shape, bool is_by_columns) {
  const auto part = [&](const char* name) { return decode_vector(*member_of(group, name)).blocks[0].values; };
  const Expr data = part("data");
  const Expr stored = ops::csr(spanning(part("indptr"), data), part("indices"), data,
                               ops::number_input(shape[is_by_columns ? 1 : 0]),
                               ops::number_input(shape[is_by_columns ? 0 : 1]));
  return {
      Kind::sparse, shape, {{is_by_columns ? ops::transpose(stored) : stored, shape, /*is_stored=*/true}}};
}

Element decode_sparse(const StoredNode& group) {
  const auto [shape, is_by_columns] = read_attribute(group, [](const Json& attributes) {
    const bool by_columns = zarr::is_second_choice(attributes, zarr::kEncoding, "csr_matrix", "csc_matrix");
    const Extents extents = zarr::extents_member(attributes, "shape", 0);
    if (extents.size() != 2) zarr::reject("shape", extents, "two integers");
    return std::pair(extents, by_columns);
  });
  return decode_sparse(group, shape, is_by_columns);
}

Member decode_index(const StoredNode& frame) {
  if (frame.is_group()) {
    const std::string name =
        read_attribute(frame, [](const Json& all) { return zarr::text_member(all, "_index"); });
    // pandas' own type of string is stored as values beside a mask, but an index has no nulls.
    const bool has_mask = member_of(frame, name)->is_group() && frame.find(name + "/values") != nullptr;
    Element index = decode_column(frame, has_mask ? name + "/values" : name);
    if (index.shape.size() != 1) io::fail(frame.name(), "its index must have one axis");
    return {name, std::move(index)};
  }
  // Before version 0.7, a data frame was one structured array, with the index first.
  const std::vector<std::string> fields = frame.fields();
  if (frame.shape().size() != 1) io::fail(frame.name(), "it must have one axis");
  return {kUnnamedIndex, stored_array(frame, fields.empty() ? std::nullopt : std::optional(fields.front()))};
}

Element decode_anndata(const StoredNode& group) try {
  Element root = with_parts(Element::mapping({{"obs", decode_table(*member_of(group, "obs"))}}), group);
  Element raw = or_unreadable([&] { return decode_raw(group, *root.find("obs")); });
  if (raw.kind != Kind::null) root.set(kRaw, std::move(raw));
  // A server may be unable to list them.
  const Element others = or_unreadable([&] {
    Element unknown = Element::mapping();
    for (const std::string& name : group.members()) {
      if (find_part(name) == nullptr && name != kRaw)
        unknown.set(name, or_unreadable([&] { return decode_node(*member_of(group, name), 0); }));
    }
    return unknown;
  });
  for (const Member& other : others.members) root.members.push_back(other);
  return root;
} catch (const TooDeep&) {
  io::fail(group.name(), fmt::format("its groups lie more than {} deep, or hold themselves", kDeepest));
}

}  // namespace spotweld::jobs::anndata

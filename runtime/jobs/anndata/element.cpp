#include "runtime/jobs/anndata/element.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "ir/ops/dense/tensor.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::anndata {
namespace {

std::ptrdiff_t label_count(const Element& element) {
  return element.kind == Element::Kind::table || element.kind == Element::Kind::categorical ? 1 : 0;
}

}  // namespace

Extents Block::picked_shape() const {
  Extents picked = shape;
  for (std::size_t axis = 0; axis < picks.size(); ++axis) {
    if (picks[axis] != nullptr) picked[axis] = std::ssize(*picks[axis]);
  }
  return picked;
}

Element Element::of(const ir::Expr& values, const Extents& shape) {
  return {ir::ops::is_matrix(values.type()) ? Kind::sparse : Kind::array, shape, {{values, shape}}};
}

Element Element::categorical(Element codes, Element categories, bool is_ordered) {
  codes.kind = Kind::categorical;
  codes.members = {{"categories", std::move(categories)}};
  codes.is_ordered = is_ordered;
  return codes;
}

Element Element::table(std::string index_name, Element index, std::vector<Member> columns) {
  Extents shape = index.shape;
  columns.insert(columns.begin(), {std::move(index_name), std::move(index)});
  return {Kind::table, std::move(shape), {}, std::move(columns)};
}

Element Element::mapping() { return {Kind::mapping}; }
Element Element::mapping(std::vector<Member> members) { return {Kind::mapping, {}, {}, std::move(members)}; }

Element Element::unreadable(const std::string& name, const std::string& message) {
  return {.kind = Kind::unreadable,
          .failure = std::make_exception_ptr(Error(ErrorCode::invalid_value, name, message))};
}

const Element& Element::readable() const {
  if (kind == Kind::unreadable) std::rethrow_exception(failure);
  return *this;
}

std::vector<Member> Element::named() const { return {members.begin() + label_count(*this), members.end()}; }

const Element* Element::find(std::string_view name) const {
  const auto found =
      std::ranges::find(members.begin() + label_count(*this), members.end(), name, &Member::name);
  return found == members.end() ? nullptr : &found->element;
}

Element* Element::find(std::string_view name) {
  return const_cast<Element*>(std::as_const(*this).find(name));
}

const Element& Element::at(std::string_view name, const std::string& operation) const {
  if (const Element* found = readable().find(name)) return *found;
  constexpr std::size_t kMostShown = 20;
  std::vector<std::string> names;
  for (const Member& member : named()) names.push_back(io::excerpt(member.name));
  if (names.size() > kMostShown) names.insert(names.erase(names.begin() + kMostShown, names.end()), "...");
  throw Error(ErrorCode::missing_key, operation,
              fmt::format("there is no {}; it has {}", io::excerpt(name),
                          names.empty() ? "nothing" : fmt::to_string(fmt::join(names, ", "))));
}

void Element::set(const std::string& name, Element element) {
  if (Element* found = find(name)) {
    *found = std::move(element);
  } else {
    members.push_back({name, std::move(element)});
  }
}

void Element::remove(std::string_view name) {
  const auto rest =
      std::ranges::remove(members.begin() + label_count(*this), members.end(), name, &Member::name);
  members.erase(rest.begin(), rest.end());
}

const Element& Element::labels() const { return members.front().element; }

const Type& Element::item_type() const {
  const Type& type = blocks.front().values.type();
  return kind == Kind::sparse ? ir::ops::value_type(type) : type.element();
}

std::string Element::description() const {
  constexpr std::array kNouns = {"nothing",       "an array",  "a sparse matrix",
                                 "a categorical", "a table",   "an array of records",
                                 "a mapping",     "unreadable"};
  const std::string noun = kNouns.at(static_cast<std::size_t>(kind));
  if (kind == Kind::table) return fmt::format("a table of {} rows", shape[0]);
  if (shape.empty()) return kind == Kind::array ? "a single value" : noun;
  return noun + " of shape " + ir::dense::to_string(shape);
}

void refuse_element(const Element& element, const std::string& wanted) {
  throw Error(ErrorCode::type_mismatch, "AnnData",
              "this is " + element.description() + ", and not " + wanted);
}

ir::Exprs graphs_in(const Element& element) {
  ir::Exprs graphs;
  for (const Block& block : element.blocks) graphs.push_back(block.values);
  for (const Member& member : element.members)
    std::ranges::move(graphs_in(member.element), std::back_inserter(graphs));
  return graphs;
}

const Part* find_part(std::string_view name) {
  const auto* found = std::ranges::find(kParts, name, &Part::name);
  return found == kParts.end() ? nullptr : found;
}

std::array<std::int64_t, 2> shape_of(const Element& root) {
  return {root.find("obs")->shape[0], root.find("var")->shape[0]};
}

std::string misfit(const Element& element, std::array<Along, 2> axes, std::array<std::int64_t, 2> shape) {
  const bool is_unknown = element.kind == Element::Kind::unreadable || !element.attributes.empty();
  if (is_unknown || axes[0] == Along::nothing) return "";
  const auto extent = [&](Along axis) { return shape[axis == Along::cells ? 0 : 1]; };
  if (axes[1] == Along::nothing) {
    if (!element.shape.empty() && element.shape[0] == extent(axes[0])) return "";
    return fmt::format("it is {}, but must have a row for each of the {} {}", element.description(),
                       extent(axes[0]), axes[0] == Along::cells ? "cells" : "genes");
  }
  const Extents wanted = {extent(axes[0]), extent(axes[1])};
  if (element.shape == wanted && !element.blocks.empty()) return "";
  return fmt::format("it is {}, but must be a matrix of shape {}", element.description(),
                     ir::dense::to_string(wanted));
}

}  // namespace spotweld::jobs::anndata

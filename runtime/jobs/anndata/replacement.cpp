#include "runtime/jobs/anndata/replacement.h"

#include <utility>

#include <fmt/core.h>

#include "runtime/jobs/anndata/graphs.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::anndata {
namespace {

using Kind = Element::Kind;

constexpr std::array kPartsOfRaw = {"X", "var", "varm"};

[[noreturn]] void refuse_replacing(const std::string& place, const std::string& message) {
  throw Error(ErrorCode::invalid_value, "replace", place + ": " + message);
}

void check_fit(const Element& root, const Part& part, const std::string& place, const Element& element) {
  if (const std::string why = misfit(element, part.axes, shape_of(root)); !why.empty())
    refuse_replacing(place, why);
}

void check_column(const std::string& place, const Element& column) {
  if (column.kind != Kind::unreadable && (column.blocks.empty() || column.shape.size() != 1))
    refuse_replacing(place, "it is " + column.description() + ", but a column must be an array of one axis");
}

// anndata wants a table in obsm to have the index of obs.
void share_indices(Element& root) {
  for (const auto& [table, mapping] : {std::pair("obs", "obsm"), std::pair("var", "varm")}) {
    Element* const members = root.find(mapping);
    if (members == nullptr) continue;
    for (Member& member : members->members) {
      if (member.element.kind == Kind::table)
        member.element.members.front() = root.find(table)->members.front();
    }
  }
}

void replace_member(Element& root, const Part& part, const std::string& name, const Element& element) {
  const std::string owner(part.name);
  if (owner == "X") refuse_replacing(owner, "a matrix has no members");
  if (root.find(owner) == nullptr) root.set(owner, Element::mapping());
  Element& parent = *root.find(owner);
  if (element.kind == Kind::null) {
    (void)parent.at(name, "replace: " + owner);
    return parent.remove(name);
  }
  const std::string place = fmt::format("{}[{}]", owner, io::excerpt(name));
  if (!part.is_mapping) check_column(place, element);
  check_fit(root, part, place, element);
  (void)parent.readable();
  parent.set(name, element);
}

void replace_part(Element& root, const Part& part, const Element& element) {
  const std::string name(part.name);
  if (name == "X") {
    if (element.kind == Kind::null) return root.remove(name);
    check_fit(root, part, name, element);
    return root.set(name, element);
  }
  const bool has_members = element.kind == Kind::mapping || element.kind == Kind::table;
  if (!has_members && element.kind != Kind::null) {
    refuse_replacing(name, fmt::format("it is {}, but must be {}", element.description(),
                                       part.is_mapping ? "a mapping" : "a table"));
  }
  if (part.is_mapping) {
    root.set(name, Element::mapping());
  } else {
    root.find(name)->members.resize(1);
  }
  for (const Member& member : element.named()) replace_member(root, part, member.name, member.element);
}

// A table gives its index, and the name of that.
void replace_names(Element& root, const std::string& name, const Element& given) {
  const Element& names = given.kind == Kind::table ? given.labels() : given;
  const Part& table = *find_part(name.substr(0, 3));
  check_column(name, names);
  check_fit(root, table, name, names);
  Member& index = root.find(table.name)->members.front();
  index.element = Element::of(names_of(names, name), names.shape);
  if (given.kind == Kind::table) index.name = given.members.front().name;
}

void replace_raw(Element& root, const Element& other) {
  if (other.kind == Kind::null) return root.remove(kRaw);
  if (other.find("X") == nullptr || other.find("var") == nullptr)
    refuse_replacing(kRaw, "it must be an AnnData that has an X");
  const Element& x = other.find("X")->readable();
  if (x.shape.empty() || x.shape[0] != shape_of(root)[0])
    refuse_replacing(kRaw,
                     fmt::format("its X is {}, but there are {} cells", x.description(), shape_of(root)[0]));
  Element raw = Element::mapping();
  for (const char* name : kPartsOfRaw) {
    if (const Element* part = other.find(name)) raw.set(name, *part);
  }
  root.set(kRaw, std::move(raw));
}

}  // namespace

Element checked_categorical(const Element& codes, const Element& categories, bool is_ordered) {
  const auto is_vector = [](const Element& element) {
    return element.kind == Kind::array && element.shape.size() == 1;
  };
  if (!is_vector(codes) || !codes.item_type().is_scalar() || !is_integer(codes.item_type().scalar()))
    refuse_element(codes, "a list of integer codes");
  if (!is_vector(categories)) refuse_element(categories, "a list of categories");
  return Element::categorical(codes, categories, is_ordered);
}

Element checked_table(const std::string& index_name, const Element& index,
                      const std::vector<Member>& columns) {
  check_column("the index", index);
  Element table = Element::table(index_name.empty() ? kUnnamedIndex : index_name,
                                 Element::of(names_of(index, "AnnData"), index.shape), {});
  for (const auto& [name, column] : columns) {
    check_column(io::excerpt(name), column);
    if (column.shape != table.shape)
      refuse_element(column, fmt::format("a column of {} rows", table.shape[0]));
    if (table.find(name) != nullptr) refuse_replacing(io::excerpt(name), "two columns have this name");
    table.set(name, column);
  }
  return table;
}

Element checked_records(const std::vector<Member>& fields) {
  if (fields.empty()) refuse_replacing("records", "they must have a field");
  Element records{Kind::records, fields.front().element.shape};
  for (const auto& [name, field] : fields) {
    if (field.kind != Kind::array || field.shape != records.shape || field.item_type().is_nullable() ||
        name.empty())
      refuse_element(field, "a field with a name, no nulls, and the shape of the first");
    records.set(name, field);
  }
  return records;
}

Element blank_root(std::array<std::int64_t, 2> shape) {
  if (shape[0] < 0 || shape[1] < 0) throw Error(ErrorCode::invalid_value, "AnnData", "an extent is below 0");
  return Element::mapping({{"obs", Element::table(kUnnamedIndex, counting_index(shape[0]), {})},
                           {"var", Element::table(kUnnamedIndex, counting_index(shape[1]), {})}});
}

Element replaced(const Element& root, const std::string& part, const std::optional<std::string>& name,
                 const Element& element) {
  Element changed = root;
  if (const Part* known = find_part(part)) {
    name ? replace_member(changed, *known, *name, element) : replace_part(changed, *known, element);
  } else if (!name && (part == "obs_names" || part == "var_names")) {
    replace_names(changed, part, element);
  } else if (!name && part == kRaw) {
    replace_raw(changed, element);
  } else if (!name && element.kind == Kind::null && root.find(part) != nullptr) {
    changed.remove(part);
  } else {
    throw Error(
        ErrorCode::missing_key, "replace",
        fmt::format("an AnnData has no part {}{}\n  hint: it has X, layers, obs, var, obsm, varm, obsp, "
                    "varp, uns, raw, obs_names and var_names",
                    io::excerpt(part), name ? " with members" : ""));
  }
  share_indices(changed);
  return changed;
}

std::optional<Element> raw_of(const Element& root) {
  const Element* const raw = root.find(kRaw);
  if (raw == nullptr) return std::nullopt;
  Element whole = raw->readable();
  whole.set("obs", *root.find("obs"));
  return whole;
}

}  // namespace spotweld::jobs::anndata

#include "runtime/io/zarr/metadata/anndata_rules.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include <fmt/format.h>

#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/store_path.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

using Kind = Element::Kind;
using Shape = std::vector<std::optional<std::int64_t>>;
// Why an element does not fit, if it does not.
using Objection = std::optional<std::string>;

constexpr const char* kArrayVersion = "0.2.0";
constexpr const char* kMappingVersion = "0.1.0";

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

// What `read` gives, or nothing. What is damaged already has no rule to keep.
template <class Read>
auto if_readable(const Read& read) -> std::optional<decltype(read())> try {
  return read();
} catch (const Fault&) {
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// Unlike `load_array`, it takes any data type.
std::optional<Extents> shape_of(const fs::path& array) {
  return if_readable([&] {
    return extents_member(parse_object(load_node(FolderStore(array), NodeKind::array).text), "shape", 0);
  });
}

// That is an error in any store, and is reported as such.
bool is_in_array(const fs::path& target) { return shape_of(node_around(target).value()).has_value(); }

// A data frame is a group whose index is an array, or a group around one. Before anndata 0.7 it was one
// array.
std::optional<std::int64_t> length_of(const fs::path& frame) {
  const fs::path index = frame / group_attribute(frame, "_index");
  for (const fs::path& array : {index, index / "codes", index / "values"}) {
    if (const std::optional<Extents> shape = shape_of(array); shape && shape->size() == 1)
      return shape->front();
  }
  return std::nullopt;
}

// Before anndata 0.8, a store did not say that it was one.
bool is_anndata(const fs::path& folder) {
  if (!has_metadata(folder)) return false;
  const std::string encoding = group_attribute(folder, kEncoding);
  const auto has = [&](const char* name) { return has_metadata(folder / name); };
  return encoding == "anndata" || (encoding.empty() && has("X") && has("obs") && has("var"));
}

std::optional<fs::path> anndata_around(const fs::path& target) {
  for (std::optional<fs::path> outer = node_around(target); outer && has_metadata(*outer);) {
    if (is_anndata(*outer)) return outer;
    if (!outer->has_relative_path()) break;
    outer = outer->parent_path();
  }
  return std::nullopt;
}

std::string text_of(const Shape& shape) {
  std::vector<std::string> extents;
  for (const auto& extent : shape) extents.push_back(extent ? std::to_string(*extent) : "any");
  return fmt::format("({})", fmt::join(extents, ", "));
}

Objection unless_shaped(const Element& element, const Shape& wanted) {
  if (element.kind == Kind::mapping) return "it must be an array or a matrix, and not a group";
  const auto agree = [](auto one, auto other) { return !one || !other || one == other; };
  if (element.kind == Kind::encoded || std::ranges::equal(element.shape, wanted, agree)) return std::nullopt;
  if (element.shape.size() == 2 && !element.shape[0] && element.shape[1])
    return fmt::format("it has {} columns, but its shape must be {}", *element.shape[1], text_of(wanted));
  return fmt::format("its shape is {}, but must be {}", text_of(element.shape), text_of(wanted));
}

// For a member of a data frame, a sparse matrix or the like, whose members depend on each other.
Objection as_part(const fs::path& target, const Element& element, const std::string& encoding) {
  if (encoding == "dataframe") {
    if (element.kind == Kind::matrix) return "a data frame's column cannot be a matrix";
    if (element.kind == Kind::mapping && !has_metadata(target)) return std::nullopt;
    return unless_shaped(element, {length_of(target.parent_path())});
  }
  if (element.kind != Kind::array) return fmt::format("a part of a {} must be an array", encoding);
  const std::optional<Extents> old = shape_of(target);
  return old ? unless_shaped(element, {old->begin(), old->end()}) : std::nullopt;
}

// For a member of the store itself, or of one of its mappings.
Objection as_member(const fs::path& store, const fs::path& target, const Element& element) {
  const bool is_raw = target != store / "raw" && is_within(target, store / "raw");
  const fs::path base = is_raw ? store / "raw" : store;
  // anndata stores an absent raw as an empty array.
  if (is_raw && !format_around(base / "X")) return "the store has no raw\n  hint: set raw in anndata first";
  if (is_in_array(target)) return std::nullopt;
  const fs::path relative = target.lexically_relative(base);
  const std::string slot = *relative.begin();
  const auto depth = std::distance(relative.begin(), relative.end());
  if (slot.starts_with("raw.")) return std::nullopt;  // As anndata named them before 0.7.
  if (!is_one_of(slot, {"X", "var", "varm"}) &&
      (is_raw || !is_one_of(slot, {"obs", "obsm", "obsp", "varp", "layers", "uns", "raw"})))
    return fmt::format("anndata knows no member {}\n  hint: put it in layers, obsm or uns", excerpt(slot));

  if (is_one_of(slot, {"obs", "var", "raw"})) {
    if (depth == 1 && element.is_group() && !has_metadata(target)) return std::nullopt;
    if (depth > 1 && has_metadata(base / slot)) return std::nullopt;
    return fmt::format("{} must be {}", slot, slot == "raw" ? "a group with X and var" : "a data frame");
  }
  if (slot != "X" && depth == 1)
    return element.is_group() ? Objection() : slot + " must be a group\n  hint: name a member of it";
  if (slot == "uns") return std::nullopt;
  if (depth > (slot == "X" ? 1 : 2)) return slot + " cannot hold a group of others";

  const std::optional<std::int64_t> rows = length_of(store / "obs");
  const std::optional<std::int64_t> columns = length_of(base / "var");
  if (slot == "X" || slot == "layers") return unless_shaped(element, {rows, columns});
  const std::optional<std::int64_t> length = slot.starts_with("obs") ? rows : columns;
  if (slot.ends_with('p')) return unless_shaped(element, {length, length});
  Shape wanted(std::max<std::size_t>(element.shape.size(), 1));
  wanted.front() = length;
  return unless_shaped(element, wanted);
}

// That of the group around `target`, unless its members are independent of each other.
std::string composite_encoding_around(const fs::path& target) {
  const std::string encoding = group_attribute(node_around(target).value(), kEncoding);
  return is_one_of(encoding, {"anndata", "raw", "dict"}) ? "" : encoding;
}

Objection objection_to(const fs::path& store, const fs::path& target, const Element& element) {
  const std::string encoding = composite_encoding_around(target);
  if (encoding.empty()) return as_member(store, target, element);
  if (!has_metadata(target.parent_path())) return fmt::format("a {} cannot hold a group of others", encoding);
  return as_part(target, element, encoding);
}

// anndata picks an element's reader by these two attributes.
Objection to_attributes(const Element& element) {
  const Json object =
      if_readable([&] { return parse_object(element.attributes.value_or("{}")); }).value_or(Json::object());
  const auto contradiction = [&](const char* name, std::string_view wanted) {
    return fmt::format("its attribute {} is {}, but must be {}", name,
                       member(object, name).dump(-1, ' ', true), wanted);
  };
  const bool is_array = element.kind == Kind::array;
  if (object.contains(kEncoding)) {
    const std::string encoding = if_readable([&] { return text_member(object, kEncoding); }).value_or("");
    const bool suits_array = encoding == "array" || (encoding == "numeric-scalar" && element.shape.empty());
    const bool suits_group = is_one_of(encoding, {"anndata", "raw", "dict", "dataframe", "categorical",
                                                  "csr_matrix", "csc_matrix", "awkward-array"}) ||
                             encoding.starts_with("nullable-");
    if (is_array ? !suits_array : !suits_group)
      return contradiction(kEncoding, is_array ? R"("array")" : "that of a group");
  }
  const char* version = is_array ? kArrayVersion : kMappingVersion;
  if ((is_array || element.kind == Kind::mapping) && object.contains(kEncodingVersion) &&
      member(object, kEncodingVersion) != version)
    return contradiction(kEncodingVersion, Json(version).dump());
  return std::nullopt;
}

// For what is at `target` already. A new array holds only its fill value, and a new group nothing.
Objection to_replacing(const fs::path& target, const Element& element) {
  if (element.attributes && element.kind != Kind::array && element.kind != Kind::mapping)
    return "an empty group cannot take the place of an element\n  hint: replace a matrix with write_csr";
  const std::string encoding = composite_encoding_around(target);
  if (encoding.empty()) return std::nullopt;
  if (encoding == "dataframe") {
    if (target.filename() != group_attribute(target.parent_path(), "_index")) return std::nullopt;
    return "a data frame's index cannot be replaced on its own\n  hint: write the data frame with anndata";
  }
  return fmt::format("the parts of a {} must agree, and cannot be replaced one by one\n  hint: {}", encoding,
                     encoding.ends_with("_matrix")
                         ? "replace the matrix with write_csr"
                         : "replace " + target.parent_path().filename().native() + " as a whole");
}

[[noreturn]] void refuse_change(const fs::path& store, const fs::path& target, const std::string& objection) {
  fail(target, fmt::format("anndata could no longer read {}: {}", store.filename().native(), objection));
}

void check_place(const fs::path& target, const Element& element) {
  const std::optional<fs::path> store = anndata_around(target);
  // With "/X" left off a path, overwriting would replace a whole store, or one that is half built.
  const auto has = [&](const char* name) { return has_metadata(target) && has_metadata(target / name); };
  const bool is_half_built = !store && element.kind == Kind::matrix && (has("obs") || has("X"));
  if (is_half_built || (!element.is_group() && is_anndata(target))) {
    fail(target,
         fmt::format(
             "cannot create: it is an AnnData store, and not {}\n  hint: name a member of it, such as X",
             element.kind == Kind::matrix ? "a matrix" : "an array"),
         ErrorCode::io);
  }
  if (!store) return;
  if (const Objection objection = objection_to(*store, target, element))
    refuse_change(*store, target, *objection);
  if (is_in_array(target)) return;
  if (const std::optional<int> format = format_around(*store / "X"); format && format != element.format)
    refuse_change(*store, target,
                  fmt::format("its format is {}, but the store's is {}", element.format, *format));
  if (const Objection objection = to_attributes(element)) refuse_change(*store, target, *objection);
  if (const Objection objection = has_metadata(target) ? to_replacing(target, element) : Objection())
    refuse_change(*store, target, *objection);
}

}  // namespace

Element Element::group(int format, const std::string& attributes) {
  const Json object = if_readable([&] { return parse_object(attributes); }).value_or(Json::object());
  const Json& encoding = member(object, kEncoding);
  if (encoding.is_null() || encoding == "dict") return {Kind::mapping, format, {}, attributes};
  const std::optional<Extents> shape = if_readable([&] { return extents_member(object, "shape", 0); });
  if (!shape) return {Kind::encoded, format, {}, attributes};
  return {Kind::matrix, format, {shape->begin(), shape->end()}, attributes};
}

void check_place_in_anndata(const fs::path& target, const Element& element) {
  for (const fs::path& path : paths_to(target)) check_place(path, element);
}

// An array that does not fit yet may be on its way there, as when obs has been lengthened first.
void check_reshaping_in_anndata(const Array& array, const Extents& shape) {
  for (const fs::path& target : paths_to(array.name())) {
    const std::optional<fs::path> store =
        has_metadata(target.parent_path()) ? anndata_around(target) : std::nullopt;
    if (!store || objection_to(*store, target, Element::array(array.node.format, array.metadata.shape)))
      continue;
    if (const Objection objection = objection_to(*store, target, Element::array(array.node.format, shape)))
      refuse_change(*store, target, *objection);
  }
}

std::string with_anndata_encoding(const fs::path& target, NodeKind kind, const std::string& attributes) {
  const std::optional<Json> object = if_readable([&] { return parse_object(attributes); });
  const auto is_in_anndata = [](const fs::path& path) { return anndata_around(path).has_value(); };
  if (!object || std::ranges::none_of(paths_to(target), is_in_anndata)) return attributes;
  const bool is_array = kind == NodeKind::array;
  // An encoded group's version is for its maker to say.
  if (!is_array && object->contains(kEncoding) && member(*object, kEncoding) != "dict") return attributes;
  std::string text = attributes;
  if (!object->contains(kEncoding))
    text = with_member(text, kEncoding, is_array ? R"("array")" : R"("dict")");
  if (!object->contains(kEncodingVersion))
    text = with_member(text, kEncodingVersion, Json(is_array ? kArrayVersion : kMappingVersion).dump());
  return text;
}

}  // namespace spotweld::io::zarr

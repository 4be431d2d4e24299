#include "runtime/io/zarr/store/node.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"

namespace spotweld::io::zarr {
namespace {

constexpr std::string_view kAttributesKey = ".zattrs";

// In version 3, it is the file's contents that give the kind.
NodeKind checked_kind(const Node& node) {
  const Json document = parse_object(node.text);
  if (integer_member(document, "zarr_format") != node.format)
    reject("zarr_format", member(document, "zarr_format"), std::to_string(node.format));
  if (node.format == 2) return node.kind;
  return is_second_choice(document, "node_type", "array", "group") ? NodeKind::group : NodeKind::array;
}

}  // namespace

std::string_view Node::key() const {
  if (format == 3) return "zarr.json";
  return kind == NodeKind::array ? ".zarray" : ".zgroup";
}

std::optional<std::string> load_text(const Store& store, std::string_view key) {
  const std::unique_ptr<StoredFile> file = store.open(key);
  if (!file) return std::nullopt;
  return naming_faults(store, key, [&] { return read_text(*file, 0, file->size()); });
}

bool has_metadata(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(
      kNodeKeys, [&](const char* key) { return std::filesystem::is_regular_file(folder / key, ignored); });
}

std::optional<int> format_around(const std::filesystem::path& path) try {
  if (!path.has_relative_path()) return std::nullopt;
  const std::optional<Node> node = find_node(FolderStore(path.parent_path()));
  return node && node->kind == NodeKind::group ? std::optional(node->format) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<std::filesystem::path> node_around(const std::filesystem::path& path) {
  for (std::filesystem::path outer = path; outer.has_relative_path();) {
    outer = outer.parent_path();
    if (has_metadata(outer)) return outer;
  }
  return std::nullopt;
}

std::optional<Node> find_node(const Store& store) {
  for (Node node : {Node{NodeKind::array, 3}, Node{NodeKind::array, 2}, Node{NodeKind::group, 2}}) {
    std::optional<std::string> text = load_text(store, node.key());
    if (!text) continue;
    node.text = std::move(*text);
    node.kind = naming_faults(store, node.key(), [&] { return checked_kind(node); });
    return node;
  }
  return std::nullopt;
}

Node load_node(const Store& store, NodeKind kind) {
  std::optional<Node> node = find_node(store);
  if (!node) {
    fail(store.name(""), "there is no zarr array or group here: found no zarr.json, .zarray or .zgroup",
         ErrorCode::io);
  }
  if (node->kind != kind) {
    fail(store.name(""), kind == NodeKind::array ? "this is a group, not an array\n  hint: use open_csr for "
                                                   "a sparse matrix, or open_zarr_group in C++"
                                                 : "this is an array, not a group\n  hint: use open_zarr");
  }
  return std::move(*node);
}

void save_node(const FolderStore& store, const Node& node) {
  store.replace(node.key(), std::as_bytes(std::span(node.text)));
}

std::string load_attributes(const Store& store, const Node& node) {
  std::string text = node.format == 3 ? std::string(member_text(node.text, "attributes").value_or("null"))
                                      : load_text(store, kAttributesKey).value_or("null");
  if (text == "null") return "{}";
  naming_faults(store, node.format == 3 ? node.key() : kAttributesKey, [&] { return parse_object(text); });
  // It may start with a byte order mark.
  return text.substr(text.find('{'));
}

void create_node(const FolderStore& store, const std::string& name, Node node,
                 const std::string& attributes) {
  try {
    parse_object(attributes);
  } catch (const Fault& fault) {
    fail(name, fmt::format("in the attributes, {}", fault.what()));
  }
  const std::string_view object = std::string_view(attributes).substr(attributes.find('{'));
  if (node.format == 2) {
    store.replace(kAttributesKey, std::as_bytes(std::span(object)));
  } else {
    node.text.insert(1, fmt::format("\n  \"attributes\": {},", object));
  }
  save_node(store, node);
}

void check_format(const std::string& name, int format) {
  if (format != 2 && format != 3) fail(name, fmt::format("the format is {}, but must be 2 or 3", format));
}

Node new_group(const std::string& name, int format) {
  check_format(name, format);
  Json document = {{"zarr_format", format}};
  if (format == 3) document["node_type"] = "group";
  return {NodeKind::group, format, document.dump(2)};
}

}  // namespace spotweld::io::zarr

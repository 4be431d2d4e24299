#pragma once

// What arrays and groups have in common, and groups.

#include <optional>
#include <string>

#include "runtime/io/zarr/store/folder_store.h"

namespace spotweld::io::zarr {

enum class NodeKind : std::uint8_t { array, group };

/// The metadata file of an array or a group.
struct Node {
  NodeKind kind = NodeKind::array;
  int format = 3;
  std::string text;

  [[nodiscard]] std::string_view key() const;
};

/// Nothing if there is no such file.
std::optional<std::string> load_text(const Store& store, std::string_view key);

/// Whether a folder has the metadata file of an array or a group, be it damaged.
bool has_metadata(const std::filesystem::path& folder);
/// The format of the group that `path`, which is absolute and normal, is directly in, if there is a readable
/// one.
std::optional<int> format_around(const std::filesystem::path& path);
/// The nearest folder around `path`, which is absolute and normal, that has a metadata file.
std::optional<std::filesystem::path> node_around(const std::filesystem::path& path);

/// Nothing if the store has no such file. Version 3 wins, as in zarr-python.
std::optional<Node> find_node(const Store& store);
/// Throws unless the store is of that kind.
Node load_node(const Store& store, NodeKind kind);
void save_node(const FolderStore& store, const Node& node);

/// The text of a JSON object.
std::string load_attributes(const Store& store, const Node& node);

/// Writes the metadata of an array or a group into an empty store. `name` is for errors.
void create_node(const FolderStore& store, const std::string& name, Node node, const std::string& attributes);
Node new_group(const std::string& name, int format);
/// Throws unless `format` is 2 or 3.
void check_format(const std::string& name, int format);

}  // namespace spotweld::io::zarr

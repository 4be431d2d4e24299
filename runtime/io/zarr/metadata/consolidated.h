#pragma once

// A group may hold a copy of the metadata of everything in it, which zarr-python trusts over the originals:
// ".zmetadata" in version 2, and the member "consolidated_metadata" in version 3.

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/io/zarr/store/node.h"

namespace spotweld::io::zarr {

/// Gives a group such copies. It is in a `NewFolder`, so nothing is locked or synced.
void consolidate(const std::filesystem::path& group);

/// Keeps the copies that the groups around it hold of an array or a group in step with a change to it. It is
/// made before the change, and locks those copies while it lives.
class Consolidation {
 public:
  /// `path` is absolute, and need not exist yet. Throws if a group's copies cannot be written.
  /// `edited` are groups around it whose attributes may change with it.
  explicit Consolidation(const std::filesystem::path& path,
                         const std::vector<std::filesystem::path>& edited = {});
  Consolidation(const Consolidation&) = delete;
  Consolidation& operator=(const Consolidation&) = delete;
  /// Puts back what is still withdrawn.
  ~Consolidation();

  /// Removes the copies until `update`, so that a crash leaves none that describes other chunks.
  void withdraw();
  /// Replaces the attributes of one of the `edited` groups.
  void set_attributes(const std::filesystem::path& edited, const std::string& attributes);
  /// Copies the metadata anew. Copies that are damaged, or lack a group on the way, are removed.
  void update();

 private:
  struct Group {
    Node node;
    std::string copies;
    std::set<std::filesystem::path> names;  ///< What changes, as a member. Links may give it several.
    std::vector<Lock> locks;
    bool is_edited = false;
    bool is_withdrawn = false;

    [[nodiscard]] bool has_copies() const { return copies != "null"; }
  };

  void add_groups_around(const std::filesystem::path& member);
  /// Gives false if nothing in the group is to change.
  static bool lock_and_load(const FolderStore& store, Group& group);
  static void replace_node(const FolderStore& store, Group& group, std::string text);
  static void save(const FolderStore& store, Group& group, const std::optional<std::string>& copies);

  std::filesystem::path path_;
  /// By their real paths, which is the order in which everyone locks them.
  std::map<std::filesystem::path, Group> groups_;
};

}  // namespace spotweld::io::zarr

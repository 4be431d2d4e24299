#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/io/zarr/metadata/anndata_rules.h"
#include "runtime/io/zarr/writing/snapshot.h"
#include "runtime/io/zarr/writing/workshop.h"

namespace spotweld::io::zarr {

/// The format of a new array or group: `wanted`, or else that of the nearest group around it, or else 3.
int format_for_new(const std::filesystem::path& target, std::optional<int> wanted);

/// An array's or a group's folder that appears whole or not at all: it is built in a workshop, from which
/// `commit` renames it.
class NewFolder {
 public:
  /// The target must be absent or an empty folder, or if `overwrites`, it may be an array or a group.
  /// `element` is what is to be built, as far as that is known.
  NewFolder(const std::filesystem::path& target, const Element& element, bool overwrites);

  /// Absolute, with no links.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  /// The target by the path that it was given, whose links may make it a member of other groups.
  [[nodiscard]] const std::filesystem::path& given() const { return given_; }
  /// Where to build it. Nothing there need be synced.
  [[nodiscard]] std::filesystem::path path() const { return workshop_->contents(); }
  /// Waits for the writers of what it replaces, and throws if one has changed what `reads` took from that. It
  /// makes the groups on the way from the nearest one around the target. It must be the last call.
  void commit(const Element& element, const Reads& reads = {});

 private:
  /// Whether the target holds something that must make way. Throws if `element` must not go there.
  bool check_target(const Element& element) const;
  /// Takes the permissions and the other files of the folder that it replaces, or else its group's
  /// permissions.
  void take_over() const;
  void make_parents() const;
  void make_group(const std::filesystem::path& folder, int format) const;
  /// The columns of data frames that come with it.
  [[nodiscard]] std::vector<std::filesystem::path> new_columns(const Element& element) const;

  std::filesystem::path given_;  ///< Absolute and normal, with its links.
  std::filesystem::path target_;
  bool overwrites_;
  std::shared_ptr<const Workshop> workshop_;
};

}  // namespace spotweld::io::zarr

#include "runtime/io/zarr/writing/new_folder.h"

#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

#include <fmt/core.h>
#include <sys/stat.h>

#include "runtime/io/zarr/metadata/anndata_columns.h"
#include "runtime/io/zarr/metadata/consolidated.h"
#include "runtime/io/zarr/store/ownership.h"
#include "runtime/io/zarr/store/path_lock.h"
#include "runtime/io/zarr/store/store_path.h"
#include "runtime/io/zarr/writing/carry_over.h"
#include "runtime/io/zarr/writing/commit.h"
#include "runtime/system/file_error.h"
#include "runtime/system/file_writer.h"
#include "runtime/system/sync.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

// That of the nearest array or group around `target`, if that is a readable group.
std::optional<int> format_of_nearest_group(const fs::path& target) {
  const std::optional<fs::path> outer = node_around(target);
  return outer ? format_around(*outer / "member") : std::nullopt;
}

bool is_array(const fs::path& folder) try {
  const std::optional<Node> node = find_node(FolderStore(folder));
  return node && node->kind == NodeKind::array;
} catch (const Error&) {
  return false;
}

void check_surroundings(const fs::path& target) {
  if (const std::optional<fs::path> outer = node_around(target)) {
    if (is_array(*outer))
      fail(target, fmt::format("cannot create: {} is an array, and has no members", outer->native()),
           ErrorCode::io);
    return;  // A group's member may have any name.
  }
  refuse_file_name(target);
  std::error_code ignored;
  for (fs::path outer = target.parent_path(); outer.has_relative_path() && !fs::is_directory(outer, ignored);
       outer = outer.parent_path())
    refuse_file_name(outer);
}

// A working folder that was in the old `target` has left with it, and what was written there would be lost.
void restore_working_folder(const fs::path& working, const fs::path& target) {
  if (!is_within(working, target)) return;
  std::error_code error;
  fs::current_path(working, error);
  if (error) fs::current_path(target, error);
}

}  // namespace

int format_for_new(const fs::path& target, std::optional<int> wanted) {
  constexpr int kUsualFormat = 3;
  if (wanted) return *wanted;
  for (const fs::path& path : paths_to(FolderStore(target).root())) {
    if (const std::optional<int> format = format_of_nearest_group(path)) return *format;
  }
  return kUsualFormat;
}

NewFolder::NewFolder(const fs::path& target, const Element& element, bool overwrites)
    : given_(paths_to(FolderStore(target).root()).front()),
      target_(real_path(given_)),
      overwrites_(overwrites) {
  check_target(element);
  workshop_ = std::make_shared<const Workshop>(target_);
  if (overwrites_) workshop_->sweep();
}

bool NewFolder::check_target(const Element& element) const {
  check_place_in_anndata(given_, element);
  check_surroundings(target_);
  std::error_code ignored;
  const bool is_folder = fs::is_directory(target_, ignored);
  if (!fs::exists(target_, ignored) || (is_folder && fs::is_empty(target_, ignored))) return false;
  if (!is_folder || !has_metadata(target_))
    fail(target_, "cannot create: it exists, and is no zarr array or group", ErrorCode::io);
  if (!overwrites_)
    fail(target_, "cannot create: it exists\n  hint: set overwrite to replace it", ErrorCode::io);
  return true;
}

// The new folder is safe on the disk before it takes the name, and the name before the old folder is dropped.
void NewFolder::commit(const Element& element, const Reads& reads) {
  const Lock old = lock_folder(target_, Hold::exclusive);
  // The new folder's writers wait too, until the groups around it know of it.
  const Lock built = lock_path(path(), Hold::exclusive);
  const bool displaces = check_target(element);
  check_reads(reads, target_);
  take_over();
  sync_tree(path());
  ir::poll();

  make_parents();
  const std::vector<fs::path> columns = new_columns(element);
  std::vector<fs::path> frames;
  for (const fs::path& column : columns) frames.push_back(column.parent_path());
  Consolidation consolidation(given_, frames);
  for (const fs::path& column : columns) attributes_listing(column);  // Throws before anything has changed.
  std::error_code ignored;
  const fs::path working = fs::current_path(ignored);
  if (displaces) {
    consolidation.withdraw();
    Snapshot::follow_move(target_, path(), workshop_, [&] { workshop_->move_to(target_, true); });
  } else {
    workshop_->move_to(target_, false);
  }
  restore_working_folder(working, target_);
  sync_name(target_);
  // anndata cannot open a store that lists an absent column, so the list comes second.
  for (const fs::path& column : columns) {
    if (const std::optional<std::string> attributes = attributes_listing(column))
      consolidation.set_attributes(column.parent_path(), *attributes);
  }
  consolidation.update();
}

void NewFolder::take_over() const {
  std::error_code ignored;
  if (fs::is_directory(target_, ignored)) return carry_over(target_, path());
  if (const std::optional<fs::path> group = node_around(target_)) take_after_group(*group, path());
}

std::vector<fs::path> NewFolder::new_columns(const Element& element) const {
  std::vector<fs::path> columns;
  if (element.kind != Element::Kind::array) return columns;
  for (const fs::path& path : paths_to(given_)) {
    if (const std::optional<fs::path> column = column_made_by(path)) columns.push_back(*column);
  }
  return columns;
}

void NewFolder::make_parents() const {
  const std::optional<int> format = format_of_nearest_group(target_);
  std::error_code ignored;
  const auto is_ready = [&](const fs::path& folder) {
    return !folder.has_relative_path() || (format ? has_metadata(folder) : fs::is_directory(folder, ignored));
  };
  std::vector<fs::path> missing;
  for (fs::path outer = target_.parent_path(); !is_ready(outer); outer = outer.parent_path())
    missing.insert(missing.begin(), outer);
  for (const fs::path& folder : missing) {
    const bool is_made =
        format ? make_folder_like(folder.parent_path(), folder) : ::mkdir(folder.c_str(), 0777) == 0;
    if (!is_made && errno != EEXIST) fail_from_errno(folder, "create");
    sync_name(folder);
    if (format) make_group(folder, *format);
  }
}

// Another writer may be making the same group, so its files are staged in the workshop.
void NewFolder::make_group(const fs::path& folder, int format) const {
  const Node node = new_group(folder, format);
  const FolderStore staged(workshop_->path() / "group");
  if (::mkdir(staged.root().c_str(), 0700) != 0 && errno != EEXIST) fail_from_errno(folder, "create");
  create_node(staged, folder, node, with_anndata_encoding(folder, NodeKind::group, "{}"));
  take_after_group(folder.parent_path(), staged.name(""));
  Consolidation consolidation(folder);
  for (const std::string_view key : {std::string_view(".zattrs"), node.key()}) {
    if (staged.stamp(key) == Stamp()) continue;
    StagedPath(staged.path_of(key)).publish(folder / key, folder / key);
  }
  sync_paths({folder});
  consolidation.update();
}

}  // namespace spotweld::io::zarr

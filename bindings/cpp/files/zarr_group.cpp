#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "bindings/cpp/files/zarr_access.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
namespace zarr = io::zarr;

zarr::Node load_group_node(const fs::path& group) {
  return zarr::load_node(zarr::FolderStore(group), zarr::NodeKind::group);
}

fs::path member_path(const fs::path& group, const std::string& name) {
  const std::string steps = '/' + name + '/';
  const auto has = [&](std::string_view part) { return steps.find(part) != std::string::npos; };
  if (has("//") || has("/./") || has("/../") || has({"\0", 1}))
    io::fail(group, io::excerpt(name) + " is not a name that a member can have");
  return group / name;
}

bool holds(const fs::path& path, zarr::NodeKind kind) {
  std::error_code ignored;
  const auto node = fs::is_directory(path, ignored) ? zarr::find_node(zarr::FolderStore(path)) : std::nullopt;
  return node && node->kind == kind;
}

// zarr-python does not see a member of the other format.
int format_for(const fs::path& member, std::optional<int> wanted) {
  const int format = load_group_node(member.parent_path()).format;
  if (wanted.value_or(format) != format)
    io::fail(member, fmt::format("the format is {}, but its group's is {}", *wanted, format));
  return format;
}

}  // namespace

ZarrGroup::ZarrGroup(fs::path path, ZarrMode mode) : path_(std::move(path)), mode_(mode) {}

ZarrGroup open_zarr_group(const fs::path& path, ZarrMode mode) {
  load_group_node(path);
  return {zarr::FolderStore(path).name(""), mode};
}

int ZarrGroup::format() const { return load_group_node(path_).format; }

std::string ZarrGroup::attributes() const {
  return zarr::load_attributes(zarr::FolderStore(path_), load_group_node(path_));
}

std::vector<std::string> ZarrGroup::members() const { return zarr::members_of(zarr::FolderStore(path_)); }

bool ZarrGroup::has_array(const std::string& name) const {
  return holds(member_path(path_, name), zarr::NodeKind::array);
}

bool ZarrGroup::has_group(const std::string& name) const {
  return holds(member_path(path_, name), zarr::NodeKind::group);
}

ZarrArray ZarrGroup::array(const std::string& name) const {
  return open_zarr(member_path(path_, name), mode_);
}

ZarrGroup ZarrGroup::group(const std::string& name) const {
  return open_zarr_group(member_path(path_, name), mode_);
}

ZarrArray ZarrGroup::create_array(const std::string& name, ZarrOptions options) const {
  detail::check_writable(path_, mode_);
  const fs::path member = member_path(path_, name);
  options.format = format_for(member, options.format);
  return create_zarr(member, options);
}

ZarrGroup ZarrGroup::create_group(const std::string& name, ZarrGroupOptions options) const {
  detail::check_writable(path_, mode_);
  const fs::path member = member_path(path_, name);
  options.format = format_for(member, options.format);
  return create_zarr_group(member, options);
}

}  // namespace spotweld

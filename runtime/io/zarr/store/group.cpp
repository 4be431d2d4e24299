#include "runtime/io/zarr/store/group.h"

#include <string_view>
#include <system_error>

#include <fmt/core.h>

#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {

Node load_group(const std::filesystem::path& group) { return load_node(FolderStore(group), NodeKind::group); }

std::filesystem::path member_path(const std::filesystem::path& group, const std::string& name) {
  const std::string steps = '/' + name + '/';
  const auto has = [&](std::string_view part) { return steps.find(part) != std::string::npos; };
  if (has("//") || has("/./") || has("/../") || has({"\0", 1}))
    fail(group, excerpt(name) + " is not a name that a member can have");
  return group / name;
}

bool has_member(const std::filesystem::path& group, const std::string& name, NodeKind kind) {
  const std::filesystem::path path = member_path(group, name);
  std::error_code ignored;
  const auto node =
      std::filesystem::is_directory(path, ignored) ? find_node(FolderStore(path)) : std::nullopt;
  return node && node->kind == kind;
}

int format_for_member(const std::filesystem::path& member, std::optional<int> wanted) {
  const int format = load_group(member.parent_path()).format;
  if (wanted.value_or(format) != format)
    fail(member, fmt::format("the format is {}, but its group's is {}", *wanted, format));
  return format;
}

}  // namespace spotweld::io::zarr

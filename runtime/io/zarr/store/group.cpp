#include "runtime/io/zarr/store/group.h"

#include <string_view>
#include <system_error>

#include <fmt/core.h>

#include "runtime/io/http/url.h"
#include "runtime/io/zarr/store/location.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {

Node load_group(const std::filesystem::path& group) { return load_node(*open_store(group), NodeKind::group); }

std::vector<std::string> members_of(const std::filesystem::path& group) {
  return open_store(group)->members();
}

std::filesystem::path member_path(const std::filesystem::path& group, const std::string& name) {
  const std::string steps = '/' + name + '/';
  const auto has = [&](std::string_view part) { return steps.find(part) != std::string::npos; };
  if (has("//") || has("/./") || has("/../") || has({"\0", 1}))
    fail(group, excerpt(name) + " is not a name that a member can have");
  if (is_url(group)) return http::Url::parse(group.native()).child(name).text();
  return group / name;
}

bool has_member(const std::filesystem::path& group, const std::string& name, NodeKind kind) {
  const std::filesystem::path path = member_path(group, name);
  std::error_code ignored;
  if (is_folder(group) && !std::filesystem::is_directory(path, ignored)) return false;
  const std::optional<Node> node = find_node(*open_store(path));
  return node && node->kind == kind;
}

int format_for_member(const std::filesystem::path& member, std::optional<int> wanted) {
  const int format = load_group(member.parent_path()).format;
  if (wanted.value_or(format) != format)
    fail(member, fmt::format("the format is {}, but its group's is {}", *wanted, format));
  return format;
}

}  // namespace spotweld::io::zarr

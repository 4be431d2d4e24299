#include "runtime/formats/zarr/consolidated.h"

#include <map>
#include <string>
#include <system_error>

#include <fmt/core.h>

#include "runtime/formats/zarr/fault.h"
#include "runtime/formats/zarr/json.h"
#include "runtime/formats/zarr/node.h"
#include "runtime/formats/zarr/path_lock.h"

namespace spotweld::formats::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCopiesKey = ".zmetadata";
constexpr const char* kCopiesMember = "consolidated_metadata";

// The texts of JSON values, by name. Sorted, a group's members stay together, which zarr-python relies on.
using Members = std::map<std::string, std::string>;

std::string text_of(const Members& members) {
  std::string text;
  for (const auto& [name, value] : members)
    text += fmt::format("{}\n  {}: {}", text.empty() ? "" : ",", Json(name).dump(-1, ' ', true), value);
  return "{" + text + "\n}";
}

std::string with_member(std::string_view object, const char* name, const std::string& value) {
  Members members = member_texts(object);
  members[name] = value;
  return text_of(members);
}

std::string key_of(const std::string& name, const Node& node) {
  return node.format == 3 ? name : fmt::format("{}/{}", name, node.key());
}

// Copies a member and all that is in it. zarr-python does not see one of the other format.
void copy_member(const FolderStore& group, int format, const std::string& name, Members& copies) {
  const FolderStore store(group.root() + name);
  const std::optional<Node> node = find_node(store);
  if (!node || node->format != format) return;
  copies[key_of(name, *node)] = text_of(member_texts(node->text));
  if (format == 2) copies[name + "/.zattrs"] = load_attributes(store, *node);
  if (node->kind == NodeKind::array) return;
  for (const std::string& inner : members_of(store))
    copy_member(group, format, fmt::format("{}/{}", name, inner), copies);
}

// `consolidated` with the member `name` copied anew, or nothing if that cannot make it right.
std::optional<std::string> updated(const FolderStore& group, const Node& node, std::string_view consolidated,
                                   const fs::path& name) try {
  Members copies = member_texts(member_text(consolidated, "metadata").value_or(""));
  for (fs::path outer = name.parent_path(); !outer.empty(); outer = outer.parent_path()) {
    if (!copies.contains(key_of(outer, node))) return std::nullopt;
  }
  const std::string prefix = name.string() + '/';
  std::erase_if(copies, [&](const auto& copy) { return (copy.first + '/').starts_with(prefix); });
  copy_member(group, node.format, name, copies);
  return with_member(consolidated, "metadata", text_of(copies));
} catch (const Fault&) {
  return std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

// The lock is that of the file that holds the copies.
void update_group(const FolderStore& group, int format, const fs::path& name) {
  const Lock lock = lock_path(group.name(format == 2 ? kCopiesKey : "zarr.json"), Hold::exclusive);
  Node node = load_node(group, NodeKind::group);
  if (format == 2) {
    const std::optional<std::string> old = load_text(group, kCopiesKey);
    if (!old) return;
    const std::optional<std::string> text = updated(group, node, *old, name);
    return text ? group.replace(kCopiesKey, std::as_bytes(std::span(*text))) : group.remove(kCopiesKey);
  }
  const std::string_view old = member_text(node.text, kCopiesMember).value_or("null");
  if (old == "null") return;
  node.text = with_member(node.text, kCopiesMember, updated(group, node, old, name).value_or("null"));
  save_node(group, node);
}

void update_groups_around(const fs::path& path) {
  for (fs::path inner = path; const std::optional<int> format = format_around(inner);) {
    inner = inner.parent_path();
    update_group(FolderStore(inner), *format, path.lexically_relative(inner));
  }
}

}  // namespace

void update_consolidated(const fs::path& path) try {
  // Through a link, it may be a member of other groups.
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (!error) update_groups_around(real);
  if (const fs::path given = path.lexically_normal(); given != real && fs::equivalent(given, real, error))
    update_groups_around(given.has_filename() ? given : given.parent_path());
} catch (const Error& error) {
  fail(path,
       fmt::format("it has been changed, but a group's consolidated metadata is now out of date: {}\n"
                   "  hint: call zarr.consolidate_metadata in Python",
                   error.what()),
       ErrorCode::io);
}

}  // namespace spotweld::formats::zarr

#include "runtime/io/zarr/metadata/consolidated.h"

#include <algorithm>
#include <map>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/node.h"
#include "runtime/io/zarr/store/path_lock.h"
#include "runtime/io/zarr/store/store_path.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCopiesKey = ".zmetadata";
constexpr const char* kCopiesMember = "consolidated_metadata";

// The texts of JSON values, by name.
using Members = std::map<std::string, std::string>;

std::string key_of(const std::string& name, const Node& node) {
  return node.format == 3 ? name : fmt::format("{}/{}", name, node.key());
}

// Copies a member and all that is in it. zarr-python does not see one of the other format.
void copy_member(const FolderStore& group, int format, const std::string& name, Members& copies) {
  const FolderStore store(group.root() + name);
  const std::optional<Node> node = find_node(store);
  if (!node || node->format != format) return;
  copies[key_of(name, *node)] = object_text(member_texts(node->text));
  if (format == 2) copies[name + "/.zattrs"] = load_attributes(store, *node);
  if (node->kind == NodeKind::array) return;
  for (const std::string& inner : store.members())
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
  if (node.format == 2 && copies.contains(".zattrs")) copies[".zattrs"] = load_attributes(group, node);
  return with_member(consolidated, "metadata", object_text(copies));
} catch (const Fault&) {
  return std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace

void consolidate(const fs::path& group) {
  const FolderStore store(group, Syncing::deferred);
  Node node = load_node(store, NodeKind::group);
  Members copies;
  for (const std::string& name : store.members()) copy_member(store, node.format, name, copies);
  if (node.format == 2) {
    copies.insert({{".zgroup", node.text}, {".zattrs", load_attributes(store, node)}});
    const std::string text =
        object_text({{"metadata", object_text(copies)}, {"zarr_consolidated_format", "1"}});
    return store.replace(kCopiesKey, std::as_bytes(std::span(text)));
  }
  node.text = with_member(
      node.text, kCopiesMember,
      object_text(
          {{"kind", R"("inline")"}, {"must_understand", "false"}, {"metadata", object_text(copies)}}));
  save_node(store, node);
}

Consolidation::Consolidation(const fs::path& path, const std::vector<fs::path>& edited) : path_(path) {
  add_groups_around(path);
  for (const fs::path& folder : edited) {
    add_groups_around(folder);
    Group& group = groups_[real_path(folder)];
    group.node = load_node(FolderStore(folder), NodeKind::group);
    group.is_edited = true;
  }
  for (auto group = groups_.begin(); group != groups_.end();)
    group = lock_and_load(FolderStore(group->first), group->second) ? std::next(group) : groups_.erase(group);
}

Consolidation::~Consolidation() {
  try {
    if (std::ranges::any_of(groups_, [](const auto& group) { return group.second.is_withdrawn; })) update();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a group with no copies is valid.
  }
}

void Consolidation::add_groups_around(const fs::path& member) {
  const std::vector<fs::path> paths = paths_to(member);
  for (const fs::path& path : paths) {
    for (fs::path inner = path; const std::optional<int> format = format_around(inner);) {
      inner = inner.parent_path();
      const fs::path folder = real_path(inner);
      if (is_within(folder, paths.back())) continue;
      groups_[folder].node = {NodeKind::group, *format};
      groups_[folder].names.insert(path.lexically_relative(inner));
    }
  }
}

// The lock is that of the group's own metadata file, which exists even while the copies are withdrawn.
bool Consolidation::lock_and_load(const FolderStore& store, Group& group) {
  group.locks.push_back(lock_path(store.name(group.node.key()), Hold::exclusive));
  group.node = load_node(store, NodeKind::group);
  group.copies = group.node.format == 2
                     ? load_text(store, kCopiesKey).value_or("null")
                     : std::string(member_text(group.node.text, kCopiesMember).value_or("null"));
  if (!group.has_copies() && !group.is_edited) return false;
  if (::faccessat(AT_FDCWD, store.root().c_str(), W_OK, AT_EACCESS) != 0)
    fail_from_errno(store.name(""), group.has_copies() ? "update its consolidated metadata" : "write");
  return true;
}

void Consolidation::replace_node(const FolderStore& store, Group& group, std::string text) {
  const std::string staged = store.stage_beside(group.node.key(), std::as_bytes(std::span(text)));
  // Others wait for whichever file has the name.
  group.locks.push_back(lock_path(store.path_of(staged), Hold::exclusive));
  store.publish(staged, group.node.key());
  group.node.text = std::move(text);
}

void Consolidation::set_attributes(const fs::path& edited, const std::string& attributes) {
  const FolderStore store(edited);
  Group& group = groups_.at(real_path(edited));
  if (group.node.format == 2) return store.replace(".zattrs", std::as_bytes(std::span(attributes)));
  replace_node(store, group, with_member(group.node.text, "attributes", attributes));
  store.sync({""});
}

void Consolidation::save(const FolderStore& store, Group& group, const std::optional<std::string>& copies) {
  if (!group.has_copies()) return;
  if (group.node.format == 3) {
    replace_node(store, group, with_member(group.node.text, kCopiesMember, copies.value_or("null")));
  } else if (copies) {
    store.publish(store.stage_beside(kCopiesKey, std::as_bytes(std::span(*copies))), kCopiesKey);
  } else {
    store.remove(kCopiesKey);
  }
  store.sync({""});
}

void Consolidation::withdraw() {
  for (auto& [folder, group] : groups_) {
    group.is_withdrawn = true;
    save(FolderStore(folder), group, std::nullopt);
  }
}

void Consolidation::update() try {
  for (auto& [folder, group] : groups_) {
    const FolderStore store(folder);
    std::optional<std::string> copies = group.copies;
    for (const fs::path& name : group.names) {
      if (copies) copies = updated(store, group.node, *copies, name);
    }
    group.is_withdrawn = false;
    save(store, group, copies);
  }
} catch (const Error& error) {
  fail(path_,
       fmt::format("it has been changed, but a group's consolidated metadata could not be updated: {}\n"
                   "  hint: call zarr.consolidate_metadata in Python",
                   error.what()),
       ErrorCode::io);
}

}  // namespace spotweld::io::zarr

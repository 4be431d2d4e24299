#include "runtime/io/zarr/writing/carry_over.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "ir/interpreter/watch.h"
#include "runtime/io/zarr/metadata/metadata.h"
#include "runtime/io/zarr/store/ownership.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

// Relative paths. A folder stands for all that is in it.
using Strays = std::set<fs::path>;

constexpr auto kMetadataKeys =
    std::to_array<std::string_view>({"zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata"});

// Whether some array could have such a key, or a folder of chunks of that name.
bool looks_like_chunk(std::string_view key) {
  if (key == "c") return true;
  if (key.starts_with("c/") || key.starts_with("c.")) key.remove_prefix(2);
  const auto is_digit = [](char one) { return one >= '0' && one <= '9'; };
  return !key.empty() && is_digit(key.front()) && is_digit(key.back()) &&
         key.find_first_not_of("0123456789./") == std::string_view::npos;
}

// Which files an array or a group owns. Where its metadata cannot be read, names alone decide.
struct Owner {
  explicit Owner(const fs::path& path) : folder(path) {
    const auto store = std::make_shared<const FolderStore>(path);
    try {
      has_chunks = find_node(*store).value_or(Node{NodeKind::group}).kind == NodeKind::array;
      has_members = !has_chunks;
      if (has_chunks) metadata = load_array(store).metadata;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a damaged array can be overwritten.
    }
  }

  [[nodiscard]] bool owns_file(const fs::path& key) const {
    const std::string name = key.filename();
    if (name.starts_with('.') && name.ends_with(".tmp") && name.size() > 5)
      return owns_file(key.parent_path() / name.substr(1, name.size() - 5));
    if (std::ranges::count(kMetadataKeys, key.native()) > 0) return true;
    return has_chunks &&
           (metadata ? metadata->place_of(key.native()).has_value() : looks_like_chunk(key.native()));
  }

  [[nodiscard]] bool keeps_chunks_in(const fs::path& key) const {
    if (!metadata) return has_chunks && looks_like_chunk(key.native());
    std::string longer = key;
    for (std::size_t axis = 0; axis < metadata->shape.size(); ++axis) {
      longer += "/0";
      if (metadata->place_of(longer)) return true;
    }
    return false;
  }

  fs::path folder;
  bool has_chunks = true;
  bool has_members = true;
  std::optional<Metadata> metadata;
};

// Looks in the folder `inner` of an array or a group, whose own relative path is `prefix`.
void find_strays(const Owner& owner, const fs::path& prefix, const fs::path& inner, Strays& strays) {
  ir::poll();
  for (const fs::directory_entry& entry : fs::directory_iterator(owner.folder / inner)) {
    const fs::path key = inner / entry.path().filename();
    if (key.native().starts_with(".spotweld")) continue;
    std::error_code ignored;
    if (!entry.is_directory(ignored)) {
      if (!owner.owns_file(key)) strays.insert(prefix / key);
    } else if (owner.has_members && inner.empty() && has_metadata(entry.path())) {
      if (!entry.is_symlink()) find_strays(Owner(entry.path()), prefix / key, {}, strays);
    } else if (owner.keeps_chunks_in(key)) {
      if (!entry.is_symlink()) find_strays(owner, prefix, key, strays);
    } else {
      strays.insert(prefix / key);
    }
  }
}

Strays strays_in(const fs::path& folder) {
  Strays strays;
  find_strays(Owner(folder), {}, {}, strays);
  return strays;
}

// Links leave the old folder whole, in case the new one never takes its place.
void link_tree(const fs::path& from, const fs::path& to) {
  ir::poll();
  if (fs::is_directory(fs::symlink_status(from))) {
    fs::create_directory(to);
    for (const fs::directory_entry& entry : fs::directory_iterator(from))
      link_tree(entry.path(), to / entry.path().filename());
  } else if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) != 0) {
    fs::copy(from, to, fs::copy_options::copy_symlinks);
  }
}

[[noreturn]] void refuse_stray(const fs::path& stray) {
  fail(stray,
       "it is no part of the array or group that is overwritten, but the new one needs its name\n"
       "  hint: move it elsewhere",
       ErrorCode::io);
}

// Throws if `stray`, or a file in it, would pass for a part of `built`, whose own strays are `carried`.
void check_still_stray(const fs::path& old, const fs::path& stray, const Strays& carried) {
  for (fs::path outer = stray; !outer.empty(); outer = outer.parent_path()) {
    if (carried.contains(outer)) return;
  }
  if (!fs::is_directory(fs::symlink_status(old / stray))) refuse_stray(old / stray);
  for (const fs::directory_entry& entry : fs::directory_iterator(old / stray))
    check_still_stray(old, stray / entry.path().filename(), carried);
}

void carry_strays(const fs::path& old, const fs::path& built) {
  const Strays strays = strays_in(old);
  if (strays.empty()) return;
  for (const fs::path& stray : strays) {
    if (fs::exists(fs::symlink_status(built / stray))) refuse_stray(old / stray);
    fs::create_directories((built / stray).parent_path());
    link_tree(old / stray, built / stray);
  }
  const Strays carried = strays_in(built);
  for (const fs::path& stray : strays) check_still_stray(old, stray, carried);
}

}  // namespace

void carry_over(const fs::path& old, const fs::path& built) try {
  carry_strays(old, built);
  carry_permissions(old, built);
} catch (const fs::filesystem_error& error) {
  fail(error.path1().empty() ? old : error.path1(), "cannot keep it: " + error.code().message(),
       ErrorCode::io);
}

}  // namespace spotweld::io::zarr

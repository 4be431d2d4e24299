#pragma once

// A group's members, by name.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/io/zarr/store/node.h"

namespace spotweld::io::zarr {

/// Throws unless `group` is one.
Node load_group(const std::filesystem::path& group);

/// The names of its arrays and groups, sorted.
std::vector<std::string> members_of(const std::filesystem::path& group);

/// `name` may be a path, but none that leads out of the group.
std::filesystem::path member_path(const std::filesystem::path& group, const std::string& name);

bool has_member(const std::filesystem::path& group, const std::string& name, NodeKind kind);

/// The format of the group that is to hold `member`. Throws if another is `wanted`, since zarr-python does
/// not see a member of the other format.
int format_for_member(const std::filesystem::path& member, std::optional<int> wanted);

}  // namespace spotweld::io::zarr

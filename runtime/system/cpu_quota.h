#pragma once

#include <filesystem>
#include <optional>

namespace spotweld::runtime {

/// How many cores' worth of time the process's control groups allow it, rounded up, if they set a limit.
/// `root` holds `proc` and `sys`.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace spotweld::runtime

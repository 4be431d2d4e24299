#pragma once

// How much of the machine the process may use. `root` holds `proc` and `sys`.

#include <cstdint>
#include <filesystem>
#include <optional>

namespace spotweld::runtime {

/// How many cores' worth of time the process's control groups allow it, rounded up, if they set a limit.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

/// The bytes of the machine's memory, or what the process's control groups allow it if that is less.
std::int64_t usable_memory(const std::filesystem::path& root = "/");

}  // namespace spotweld::runtime

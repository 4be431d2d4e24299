#include "runtime/system/quotas.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string>

#include <unistd.h>

namespace spotweld::runtime {
namespace {

namespace fs = std::filesystem;

using Quota = std::optional<std::int64_t>;

// No limit reads "max" in version 2, and -1 in version 1.
Quota cores_of(const fs::path& group) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return std::nullopt;
  return std::min<std::int64_t>((time - 1) / period + 1, std::numeric_limits<int>::max());
}

// No limit reads "max" in version 2, and more than any machine has in version 1.
Quota bytes_allowed(const fs::path& group) {
  std::int64_t bytes = 0;
  if (!(std::ifstream(group / "memory.max") >> bytes))
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? Quota(bytes) : std::nullopt;
}

Quota least_quota(const fs::path& root, const std::string& controller, Quota (*quota_of)(const fs::path&)) {
  Quota least;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "number:controllers:path", with no controllers in version 2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    // Each enclosing group's limit holds too. A container may see its own group at the top.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const Quota quota = quota_of(mount / group)) least = std::min(*quota, least.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace

std::optional<int> cpu_quota(const fs::path& root) {
  const Quota cores = least_quota(root, "cpu", cores_of);
  return cores ? std::optional(static_cast<int>(*cores)) : std::nullopt;
}

std::int64_t usable_memory(const fs::path& root) {
  const std::int64_t machine = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return std::min(machine, least_quota(root, "memory", bytes_allowed).value_or(machine));
}

}  // namespace spotweld::runtime

#include "runtime/io/zarr/store/lock.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <thread>

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "ir/interpreter/watch.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

// Every writer of an array has a `flock` on its folder, and the kernel lists the owners of those.
std::set<int> other_processes_locking(const std::filesystem::path& path) {
  std::set<int> processes;
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return processes;
  const std::string wanted =
      fmt::format("{:02x}:{:02x}:{}", major(status.st_dev), minor(status.st_dev), status.st_ino);
  std::ifstream locks("/proc/locks");
  for (std::string line; std::getline(locks, line);) {
    // As in "1: FLOCK  ADVISORY  READ 4711 fe:00:1234 0 EOF".
    std::string skipped;
    std::string file;
    int process = 0;
    std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> process >> file;
    if (file == wanted && process > 0 && process != ::getpid()) processes.insert(process);
  }
  return processes;
}

}  // namespace

void wait_for(const std::filesystem::path& path, const std::function<bool()>& try_lock) try {
  constexpr std::chrono::microseconds kLongestPause(2000);
  for (std::chrono::microseconds pause(20); !try_lock(); pause = std::min(2 * pause, kLongestPause)) {
    ir::poll();
    std::this_thread::sleep_for(pause);
  }
} catch (const Error& error) {
  if (error.code() != ErrorCode::deadline_exceeded) throw;
  const std::set<int> processes = other_processes_locking(path);
  fail(path,
       "the deadline has passed while waiting for another writer" +
           (processes.empty() ? "" : fmt::format(", in process {}", fmt::join(processes, " or "))),
       error.code());
}

}  // namespace spotweld::io::zarr

#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <future>
#include <vector>

#include "runtime/system/task_watch.h"

namespace spotweld::io::http {

/// Calls `fetch` with each number below `count`, `most` at once, and waits. It is for filling a cache, so a
/// failure only ends it early.
template <class Fetch>
void try_at_once(std::size_t count, std::size_t most, const Fetch& fetch) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> is_over = false;
  const auto work = [&] {
    try {
      const Control control{.cancelled = &is_over};
      const ir::Watch watch(control);
      for (std::size_t number = next++; number < count; number = next++) fetch(number);
    } catch (const std::exception&) {
      is_over = true;
    }
  };
  std::vector<std::future<void>> workers;
  try {
    while (workers.size() < std::min(count, most))
      workers.push_back(std::async(std::launch::async | std::launch::deferred, work));
    for (const std::future<void>& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout)
        ir::poll(runtime::task_watch());
    }
  } catch (...) {
    is_over = true;
    throw;
  }
}

}  // namespace spotweld::io::http

#pragma once

#include <chrono>
#include <functional>
#include <string>

#include <spotweld/options.h>

#include "runtime/system/fork.h"

namespace spotweld::runtime {

/// Keeps a context's statistics, and writes its dumps. Any thread may use it.
class Journal {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Journal(std::filesystem::path dump_folder) : dump_folder_(std::move(dump_folder)) {}

  /// Each counts one piece of work that began at `start`, and gives a name for its dumps.
  std::string program_planned(Clock::time_point start);
  std::string kernel_compiled(Clock::time_point start);
  void add_compile_time(Clock::time_point start);
  void loop_ran(int threads);
  /// Adds to one of the other counts.
  void add(std::int64_t Statistics::* counter, std::int64_t amount);

  [[nodiscard]] bool dumps() const { return !dump_folder_.empty(); }
  /// Calls `text` only if there is a dump folder.
  void dump(const std::string& file, const std::function<std::string()>& text) const;
  [[nodiscard]] Statistics statistics() const;

 private:
  std::string count(std::int64_t& counter, const char* what, Clock::time_point start);

  std::filesystem::path dump_folder_;
  mutable Mutex mutex_;
  Statistics statistics_;
};

}  // namespace spotweld::runtime

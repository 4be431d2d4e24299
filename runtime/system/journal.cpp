#include "runtime/system/journal.h"

#include <algorithm>

#include "runtime/system/output_file.h"

namespace spotweld::runtime {

std::string Journal::count(std::int64_t& counter, const char* what, Clock::time_point start) {
  add_compile_time(start);
  const std::lock_guard lock(mutex_);
  return what + std::to_string(++counter);
}

void Journal::add_compile_time(Clock::time_point start) {
  const std::lock_guard lock(mutex_);
  statistics_.compile_seconds += std::chrono::duration<double>(Clock::now() - start).count();
}

std::string Journal::program_planned(Clock::time_point start) {
  return count(statistics_.programs_planned, "program-", start);
}
std::string Journal::kernel_compiled(Clock::time_point start) {
  return count(statistics_.kernels_compiled, "kernel-", start);
}

void Journal::loop_ran(int threads) {
  const std::lock_guard lock(mutex_);
  statistics_.most_threads = std::max(statistics_.most_threads, threads);
}

void Journal::add(std::int64_t Statistics::* counter, std::int64_t amount) {
  const std::lock_guard lock(mutex_);
  statistics_.*counter += amount;
}

void Journal::dump(const std::string& file, const std::function<std::string()>& text) const {
  if (!dumps()) return;
  std::error_code ignored;  // Opening the file reports it.
  std::filesystem::create_directories(dump_folder_, ignored);
  io::OutputFile output(dump_folder_ / file, io::OutputFile::Access::sequential);
  output.write(text());
  output.commit();
}

Statistics Journal::statistics() const {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

}  // namespace spotweld::runtime

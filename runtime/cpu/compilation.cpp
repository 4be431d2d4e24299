#include "runtime/cpu/compilation.h"

#include <mutex>
#include <thread>

#include "runtime/system/await.h"

namespace spotweld::runtime::cpu {
namespace {

// A longer compile gets a thread of its own, so that its caller can go on, or stop.
constexpr std::chrono::milliseconds kLongestStall(50);

}  // namespace

void Compilation::finish(const Caller& caller) {
  const auto is_over = [&] {
    // A second try, on this thread, gives its caller the error.
    if (has_failed_.exchange(false)) compile();
    start(caller);
    return entry() != nullptr;
  };
  await(is_over, [&] { poll(caller.watch); });
}

void Compilation::start(const Caller& caller) {
  const std::uint32_t own = fork_count() + 1;
  if (entry() != nullptr || claim_.exchange(own) == own) return;
  const Journal::Clock::time_point began = Journal::Clock::now();
  if (cost_ > kLongestStall && (caller.has_threads || caller.watch != nullptr) && compiles_aside()) {
    if (caller.has_threads) return;
    await([&] { return entry() != nullptr || has_failed_; }, [&] { poll(caller.watch); });
  } else {
    compile();
  }
  caller.journal.add_compile_time(began);
}

bool Compilation::compiles_aside() {
  try {
    std::thread([self = shared_from_this()] {
      try {
        self->publish();
      } catch (...) {
        self->has_failed_ = true;
      }
    }).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void Compilation::compile() {
  try {
    publish();
  } catch (...) {
    claim_ = 0;
    throw;
  }
}

void Compilation::publish() {
  // LLVM has locks of its own, which no `fork` may find held.
  Mutex mutex;
  const std::lock_guard lock(mutex);
  machine_ = make_();
  entry_.store(machine_->entry(), std::memory_order_release);
}

}  // namespace spotweld::runtime::cpu

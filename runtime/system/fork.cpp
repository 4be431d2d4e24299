#include "runtime/system/fork.h"

#include <atomic>
#include <chrono>
#include <thread>

#include <pthread.h>

namespace spotweld::runtime {
namespace {

std::atomic<std::uint32_t> forks = 0;
std::atomic<int> forking_threads = 0;
/// Those that hold a `Mutex`, or wait for one.
std::atomic<int> busy_threads = 0;
thread_local int held_here = 0;

void await_zero(const std::atomic<int>& count) {
  while (count != 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void before_fork() {
  ++forking_threads;
  await_zero(busy_threads);
}

void in_parent() { --forking_threads; }

void in_child() {
  ++forks;
  forking_threads = 0;
  busy_threads = 0;
}

[[maybe_unused]] const int kRegistered = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

std::uint32_t fork_count() { return forks; }

void Mutex::lock() {
  if (held_here++ == 0) {
    for (++busy_threads; forking_threads != 0; ++busy_threads) {
      --busy_threads;
      await_zero(forking_threads);
    }
  }
  mutex_.lock();
}

void Mutex::unlock() {
  mutex_.unlock();
  if (--held_here == 0) --busy_threads;
}

}  // namespace spotweld::runtime

#include "runtime/system/fork.h"

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include <pthread.h>

namespace spotweld::runtime {
namespace {

std::atomic<std::uint32_t> forks = 0;
std::atomic<int> forking_threads = 0;
/// Counts the threads of one stripe that hold a `Mutex`, or wait for one.
struct alignas(64) Busy {
  std::atomic<int> threads = 0;
};
std::array<Busy, kStripes> busy;
thread_local int held_here = 0;

void await_zero(const std::atomic<int>& count) {
  while (count != 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void before_fork() {
  ++forking_threads;
  for (const Busy& stripe : busy) await_zero(stripe.threads);
}

void in_parent() { --forking_threads; }

void in_child() {
  ++forks;
  forking_threads = 0;
  for (Busy& stripe : busy) stripe.threads = 0;
}

[[maybe_unused]] const int kRegistered = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

std::uint32_t fork_count() { return forks; }

std::size_t own_stripe() {
  static std::atomic<std::size_t> next = 0;
  thread_local const std::size_t own = next++ % kStripes;
  return own;
}

void Mutex::enter() {
  if (held_here++ > 0) return;
  std::atomic<int>& busy_threads = busy[own_stripe()].threads;
  for (++busy_threads; forking_threads != 0; ++busy_threads) {
    --busy_threads;
    await_zero(forking_threads);
  }
}

void Mutex::leave() {
  if (--held_here == 0) --busy[own_stripe()].threads;
}

void Mutex::lock() {
  enter();
  mutex_.lock();
}

bool Mutex::try_lock() {
  enter();
  if (mutex_.try_lock()) return true;
  leave();
  return false;
}

void Mutex::unlock() {
  mutex_.unlock();
  leave();
}

}  // namespace spotweld::runtime

#pragma once

// Living through a `fork` of the host's, after which the child has one thread and a copy of every lock.

#include <cstddef>
#include <cstdint>
#include <mutex>

namespace spotweld::runtime {

/// How many forks lie between the process that loaded the library and this one.
std::uint32_t fork_count();

/// State that every thread changes is split into so many stripes, each on a cache line of its own.
inline constexpr std::size_t kStripes = 64;
/// The calling thread's. Threads take them in turn.
std::size_t own_stripe();

/// A mutex that no thread holds at the moment of a `fork`, which waits until that is so. Its holder may
/// take other such mutexes, but must wait for no other thread, and must not call the host.
class Mutex {
 public:
  void lock();
  bool try_lock();
  void unlock();

 private:
  static void enter();
  static void leave();

  std::mutex mutex_;
};

}  // namespace spotweld::runtime

#pragma once

// This program replaces `operator new` and `pthread_mutex_lock`, and so sees the library's every use of them.

#include <cstdint>

namespace spotweld::testing {

struct Hooks {
  std::int64_t allocations = 0;
  std::int64_t live = 0;      ///< Allocations less those that this thread has freed.
  std::int64_t locks = 0;     ///< Stays 0 under a sanitizer, which has a replacement of its own.
  std::int64_t failing = -1;  ///< The count of allocations at which one throws.
};

/// This thread's.
Hooks& hooks();

}  // namespace spotweld::testing

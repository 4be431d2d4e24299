// Tests count the kernels that are compiled, and must leave the user's own cache alone.

#include <cstdlib>

namespace {

[[maybe_unused]] const int kTurnedOff = setenv("SPOTWELD_DISK_CACHE", "false", 1);
// Most inputs here are small, and would never reach LLVM.
[[maybe_unused]] const int kOptimized = setenv("SPOTWELD_TIER", "optimized", 0);

}  // namespace

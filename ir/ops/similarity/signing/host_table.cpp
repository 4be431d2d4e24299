#include "ir/ops/similarity/signing/host_table.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>
#include <sys/mman.h>

#include <spotweld/error.h>

namespace spotweld::ir::ops {

// Kernels read a table at random, so a large one lies in huge pages.
Chunk allocate_table(ScalarKind kind, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kCacheLine = 64;
  constexpr std::int64_t kHugePage = std::int64_t{2} << 20;
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  void* address = nullptr;
  if (__builtin_mul_overflow(rows, columns, &count) || __builtin_mul_overflow(count, size_of(kind), &bytes) ||
      posix_memalign(&address, bytes >= kHugePage ? kHugePage : kCacheLine, std::max(bytes, kCacheLine)) !=
          0) {
    throw Error(ErrorCode::out_of_memory, "minhash",
                fmt::format("the system has no memory for a table of {} by {} numbers", rows, columns));
  }
  const std::shared_ptr<void> owner(address, std::free);
  if (bytes >= kHugePage) madvise(address, bytes, MADV_HUGEPAGE);
  return Chunk::of({kind, static_cast<const std::byte*>(address), size_of(kind), owner}, count);
}

}  // namespace spotweld::ir::ops

// The build of OpenBLAS that starts no threads takes no locks either, so two threads could be lent the same
// buffer. That table is all that its products share, and the linker sends its calls here.

#include <mutex>

namespace {

// Its holder holds a permit of runtime/pipeline/products.cpp too, so a fork waits for it.
constinit std::mutex blas_table_mutex;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void* __real_blas_memory_alloc(int position);
void __real_blas_memory_free(void* buffer);

void* __wrap_blas_memory_alloc(int position) {
  const std::lock_guard lock(blas_table_mutex);
  return __real_blas_memory_alloc(position);
}

void __wrap_blas_memory_free(void* buffer) {
  const std::lock_guard lock(blas_table_mutex);
  __real_blas_memory_free(buffer);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

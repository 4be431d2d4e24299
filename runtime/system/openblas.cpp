// What the OpenBLAS that is linked in lacks. The linker sends its calls here.

#include <cstring>
#include <mutex>

namespace {

// The build that starts no threads takes no locks either, so two threads could be lent the same buffer. That
// table is all that its products share. The holder holds a permit of runtime/pipeline/products.cpp too, so a
// fork waits for it.
constinit std::mutex blas_table_mutex;

// It goes by a list of models, and takes a CPU that is newer than itself to have no AVX.
const char* blas_kernels() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return "SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "Haswell";
#endif
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void* __real_blas_memory_alloc(int position);
void __real_blas_memory_free(void* buffer);
const char* __real_getenv(const char* name);

const char* __wrap_getenv(const char* name) {
  const char* value = __real_getenv(name);
  return value == nullptr && std::strcmp(name, "OPENBLAS_CORETYPE") == 0 ? blas_kernels() : value;
}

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

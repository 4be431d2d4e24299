#include "tests/guest/hooks.h"

#include <cstdlib>
#include <new>

#include <dlfcn.h>
#include <pthread.h>

spotweld::testing::Hooks& spotweld::testing::hooks() {
  thread_local Hooks own;
  return own;
}

using spotweld::testing::hooks;

#pragma GCC visibility push(default)

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  if (hooks().allocations++ == hooks().failing) return nullptr;
  ++hooks().live;
  return std::malloc(size);
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  hooks().live -= memory != nullptr ? 1 : 0;
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static int (*real)(pthread_mutex_t*) = nullptr;
  if (real == nullptr) real = reinterpret_cast<decltype(real)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  ++hooks().locks;
  return real(mutex);
}
#endif

#pragma GCC visibility pop

// A host may compile while it exits, from a destructor or on another thread, so no static object of ours or
// of LLVM's is ever destroyed. The linker sends their registrations here.

// NOLINTNEXTLINE(readability-identifier-naming): --wrap names it.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}

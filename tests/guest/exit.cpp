#include <cstdlib>
#include <iostream>

#include <gtest/gtest.h>

#include <spotweld/spotweld.h>

namespace spotweld::testing {
namespace {

void compile_and_print() {
  const Context context(with_settings({{"weld.memory.limit", "1GB"}}, {.cache = {.on_disk = false}}));
  std::cerr
      << context.compile("max(sum(map(rangeiter(0L, 10L, 1L), |i| i * 3L)), 7L)")()[0].as<std::int64_t>()
      << ';';
}

void compile_now_and_at_exit() {
  std::atexit(compile_and_print);
  compile_and_print();
  std::exit(0);
}

TEST(GuestExit, AHandlerThatRunsLastMayStillCompile) {
  // In a new process, the handler is registered before any of the library's lazily made objects.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(compile_now_and_at_exit(), ::testing::ExitedWithCode(0), "^135;135;$");
}

}  // namespace
}  // namespace spotweld::testing

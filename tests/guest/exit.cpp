#include <cstdlib>
#include <iostream>

#include <gtest/gtest.h>

#include <spotweld/c_api.h>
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

void fail_now_and_at_exit() {
  std::atexit([] {
    std::cerr << spotweld_error_message() << ';';
    spotweld_compile_text(nullptr, "1", nullptr);
    std::cerr << spotweld_error_message() << ';';
  });
  spotweld_context_new(nullptr, nullptr);
  std::exit(0);
}

TEST(GuestExit, AHandlerMayReadTheLastErrorAndFailAgain) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(fail_now_and_at_exit(), ::testing::ExitedWithCode(0),
              "^(C interface: [^;]* is a null pointer;){2}$");
}

}  // namespace
}  // namespace spotweld::testing

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>

#include <gtest/gtest.h>
#include <unistd.h>

#include <spotweld/context.h>

namespace spotweld::testing {
namespace {

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST(GuestCache, MemoryIsFlatOverTwentyThousandPrograms) {
  if (std::getenv("SPOTWELD_TEST_LONG") == nullptr)
    GTEST_SKIP() << "it takes minutes; set SPOTWELD_TEST_LONG";
  constexpr std::int64_t kPrograms = 20'000;
  constexpr std::int64_t kLimit = 32 << 20;
  const Context context({.cache = {.memory_limit = kLimit}});
  std::vector<std::int64_t> resident;
  for (std::int64_t number = 1; number <= kPrograms; ++number) {
    const Program program =
        context.compile("|v: vec[i64]| sum(map(v, |x| x * x + " + std::to_string(number) + "L))");
    ASSERT_EQ(program(std::vector<std::int64_t>{1, 2})[0].as<std::int64_t>(), 5 + 2 * number);
    if (number == 1 || number % (kPrograms / 10) == 0) resident.push_back(resident_bytes());
  }
  EXPECT_EQ(context.statistics().kernels_compiled, kPrograms);
  for (const std::int64_t bytes : resident) std::cout << (bytes >> 10) << " KiB resident\n";
  EXPECT_LT(resident.back() - resident[2], 1 << 20);
  EXPECT_LT(resident.back() - resident[0], kLimit * 5 / 4);
}

}  // namespace
}  // namespace spotweld::testing


#include <cblas.h>
#include <gtest/gtest.h>

namespace spotweld::testing {
namespace {

TEST(OpenBlas, ChoosesItsKernelsByTheInstructionsThatTheCpuHas) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "it needs AVX2";
  EXPECT_STREQ(openblas_get_corename(), __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell");
}

}  // namespace
}  // namespace spotweld::testing

// Long chains of lazy operations. Their cost stays in step with their length only if no loop grows with it.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compiler/analysis/fusion.h"
#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

TEST(Scale, TenThousandMapsFuseIntoLoopsOfBoundedSize) {
  constexpr int kLength = 10'000;
  auto x = array<std::int64_t>({0, 1});
  for (int i = 0; i < kLength; ++i) x = x + 1;
  const Context context;
  Profile profile;
  EXPECT_THAT(context.evaluate({.profile = &profile}, x), ElementsAre(kLength, kLength + 1));
  std::int64_t loops = 0;
  for (const StepProfile& step : profile.steps)
    loops += step.action.starts_with("parallel for") ? step.runs : 0;
  EXPECT_EQ(loops, kLength / compiler::kHeaviestFusedLoop + 1);
  EXPECT_EQ(context.statistics().kernels_compiled, 2) << "the full loops are alike, and share their code";
}

TEST(Scale, ALongChainOfScalarsNeedsNoKernel) {
  auto x = lazy(std::int64_t{0});
  for (int i = 0; i < 5'000; ++i) x = x * -1 + i;
  const Context context;
  EXPECT_EQ(context.evaluate(x), 2'500);
  EXPECT_EQ(context.statistics().kernels_compiled, 0);
}

TEST(Scale, ALongChainOfFiltersAndMapsEvaluates) {
  std::vector<std::int64_t> expected = random_integers(40, 0, 900, 1);
  auto x = array(expected);
  for (std::int64_t i = 0; i < 300; ++i) {
    x = filter(x + 2, [&](auto e) { return e != 3 * i; });
    for (std::int64_t& e : expected) e += 2;
    std::erase(expected, 3 * i);
  }
  EXPECT_THAT(evaluate(x), ElementsAreArray(expected));
}

TEST(Scale, AHundredThousandMixedOperationsAreBuiltAndDestroyed) {
  auto x = array<std::int64_t>({1});
  auto s = lazy(std::int64_t{1});
  for (int i = 0; i < 25'000; ++i) {
    s = s + sum(x);
    x = filter(x * s, [](auto e) { return e > 0; });
  }
  EXPECT_EQ(x.type(), parse_type("vec[i64]"));
}

}  // namespace
}  // namespace spotweld::testing

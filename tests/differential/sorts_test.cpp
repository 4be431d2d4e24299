// Random sorts by numbers. Few of the generator's vectors are long enough for a sort to be narrowed.

#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "compiler/passes/pipeline.h"
#include "tests/differential/chance.h"
#include "tests/differential/referee.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

Sample random_sort(Chance& chance) {
  const Type pair = Type::structure({chance.kind(), chance.type(1)});
  const auto sorted = chance.pick<std::string>({
      "sortby(v, |x| x.$0)",
      "sortbydesc(v, |x| x.$0)",
      "sortby(map(v, |x| x.$0), |x| x)",
      "sortbydesc(map(v, |x| f32(x.$0)), |x| x)",
      "argsort(map(v, |x| x.$0))",
      R"(argsort(map(v, |x| x.$0), "descending"))",
      "sort(v, |a, b| compare(hash(b.$1) > u64(7L), hash(a.$1) > u64(7L)))",
  });
  const auto reader = chance.pick<std::string>({
      "slice(s, first, count)",
      "lookup(s, first)",
      "map(rangeiter(0L, count, 1L), |i| lookup(s, first - i))",
      "s",
  });
  const std::int64_t length = 120 + chance.below(100);
  const auto first = chance.pick<std::int64_t>({0, length - chance.below(9), chance.below(length)});
  return {ir::parse(fmt::format("|v: vec[{}], first: i64, count: i64| let s = {}; {}", pair.to_string(),
                                sorted, reader)),
          {chance.vector(pair, length), ir::Scalar::of(first), ir::Scalar::of(chance.below(40))}};
}

TEST(Differential, SortsByNumbersAndTheirPartsAgreeWithTheInterpreter) {
  constexpr std::uint64_t kSorts = 60;
  Referee referee;
  std::uint64_t narrowed = 0;
  for (std::uint64_t seed = 0; seed < kSorts; ++seed) {
    Chance chance(seed);
    const Sample sample = random_sort(chance);
    testing::Setup setup = random_setup(seed);
    if (seed % 4 != 0) setup.passes = compiler::pass_names();
    EXPECT_FALSE(referee.judge(sample, setup).objection) << describe(sample) << describe(setup);
    narrowed += occurrences(to_text(compiler::optimize(sample.program, setup.passes)), "sort(") - 1;
  }
  EXPECT_GT(narrowed, kSorts / 3);
}

}  // namespace
}  // namespace spotweld::testing

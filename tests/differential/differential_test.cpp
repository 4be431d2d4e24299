// Random programs, run by the interpreter and by the JIT. SPOTWELD_DIFFERENTIAL_PROGRAMS says how many, and
// SPOTWELD_DIFFERENTIAL_SEED which is the first.

#include <cstdlib>

#include "compiler/passes/pipeline.h"
#include "ir/verify.h"
#include "tests/differential/chance.h"
#include "tests/differential/generator.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text == nullptr ? fallback : std::stoull(text);
}

Options random_options(Chance& chance) {
  Options options{.threads = 2, .vector_bits = chance.pick<int>({128, 256, 256, 512})};
  if (chance.one_in(3)) {
    options.passes = compiler::pass_names();
    std::erase_if(*options.passes, [&](const std::string&) { return chance.one_in(2); });
  }
  return options;
}

TEST(Differential, TheJitAgreesWithTheInterpreter) {
  const std::uint64_t first = setting("SPOTWELD_DIFFERENTIAL_SEED", 0);
  const std::uint64_t count = setting("SPOTWELD_DIFFERENTIAL_PROGRAMS", 150);
  runtime::Engine interpreter({.device = Device::interpreter});
  std::uint64_t successes = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const auto [program, arguments] = generate_sample(seed);
    const std::string text = to_text(program);
    SCOPED_TRACE("seed " + std::to_string(seed) + ":\n" + text);
    ir::verify(program);
    Chance chance(seed);
    runtime::Engine jit(random_options(chance), chance.one_in(4) ? nullptr : shuffling_executor(seed));
    const std::string expected = outcome(interpreter, program, arguments);
    const std::string compiled = outcome(jit, program, arguments);
    if (!expected.starts_with("error: ")) {
      ++successes;
      ASSERT_EQ(compiled, expected);
      ASSERT_EQ(outcome(interpreter, ir::parse(text), arguments), expected) << "after printing and parsing";
    } else {
      // A failing value that nothing uses may be dropped, but a check may not, and any failure may come
      // first.
      ASSERT_THAT(compiled, ::testing::Not(::testing::StartsWith("error: internal")));
      if (expected.find(kGeneratedCheck) != std::string::npos) {
        ASSERT_THAT(compiled, ::testing::StartsWith("error: "));
      }
    }
  }
  EXPECT_GE(successes, count / 2) << "too many programs fail for the comparison to mean much";
}

}  // namespace
}  // namespace spotweld::testing

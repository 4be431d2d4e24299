#include <limits>

#include "bindings/cpp/access.h"
#include "tests/support/contexts.h"
#include "tests/support/sources.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;

SPOTWELD_ON_EVERY_BACKEND(Parts);

TEST_P(Parts, HaveTheLengthAskedFor) {
  std::vector<std::vector<std::int64_t>> parts;
  const auto keep = [&](const Vec<std::int64_t>& part) { parts.emplace_back(part.begin(), part.end()); };
  for_each_part(iota(7) * 2, 3, keep, context());
  for_each_part(iota(0), 3, keep, context());
  for_each_part(iota(2), std::numeric_limits<std::int64_t>::max(), keep, context());
  EXPECT_THAT(parts,
              ElementsAre(ElementsAre(0, 2, 4), ElementsAre(6, 8, 10), ElementsAre(12), ElementsAre(0, 1)));
}

TEST_P(Parts, NeedAnArrayAndALength) {
  const auto ignore = [](const auto& /*part*/) {};
  EXPECT_THAT([&] { for_each_part(iota(3), 0, ignore, context()); },
              fails_with(ErrorCode::invalid_value, "part_length is 0"));
  EXPECT_THAT([&] { for_each_part(AnyLazy(sum(iota(3))), 1, ignore, context()); },
              fails_with(ErrorCode::type_mismatch, "for_each_part"));
}

// Some of these engines make many batches of a small input.
TEST(PartsOnEveryEngine, JoinToTheWhole) {
  const std::vector<std::int64_t> numbers = random_integers(700, 0, 50, 1);
  Reading reading;
  const auto x = stored(numbers, {16}, reading);
  const auto rows = segments(iota(101) * 7, x);
  const auto odd = filter(enumerate(x), [](auto, auto value) { return value % 2 == 1; });
  const std::vector<AnyLazy> arrays = {
      x,
      view(numbers.data(), 350, 2),
      x * iota(700) + sum(x),
      odd,
      slice(x + 1, 5, 100),
      scan(x, Combiner::add),
      rows,
      map(rows, [](auto row) { return filter(row, [](auto value) { return value > 20; }); }),
      if_else(size(x + 1) > 0, x + 1, x),
      check(size(odd) > 3, odd, "few"),
      str::words(lazy(std::string("a bc d")))};
  for (const auto& [name, engine] : engines()) {
    for (int number = 0; const AnyLazy& array : arrays) {
      std::vector<ir::Vector> parts;
      engine->evaluate_in_parts(detail::unwrap(array),
                                {13, [&](const ir::Vector& part) { parts.push_back(part); }});
      const ir::Value whole = detail::unwrap(evaluate(array));
      EXPECT_EQ(show(chain(parts), array.type()), show(whole, array.type()))
          << name << ", array " << number++;
      EXPECT_EQ(std::ssize(parts), (whole.vector().length() + 12) / 13);
    }
  }
}

TEST(PartsOnEveryEngine, AnErrorInALateBatchNamesItsPosition) {
  const ir::Expr quotients = detail::unwrap(7 / (iota(3000) - 2900));
  for (const auto& [name, engine] : engines()) {
    runtime::Engine& tested = *engine;
    EXPECT_THAT([&] { tested.evaluate_in_parts(quotients, {10, [](const ir::Vector&) {}}); },
                fails_with(ErrorCode::division_by_zero, "element 2900"))
        << name;
  }
}

}  // namespace
}  // namespace spotweld::testing

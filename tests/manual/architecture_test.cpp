#include "bindings/cpp/access.h"
#include "ir/core/traverse.h"
#include "ir/ops/sequence/sequences.h"
#include "tests/manual/page.h"

namespace spotweld {
namespace ir {
namespace {
#include "snippets/architecture-2.inc"
#include "snippets/architecture-4.inc"
}  // namespace
}  // namespace ir

namespace {
#include "snippets/architecture-3.inc"
}  // namespace
}  // namespace spotweld

namespace spotweld::testing {
namespace {

TEST(ArchitecturePage, OneExpression) {
  const std::vector<int> numbers = {3, -1, 4};
#include "snippets/architecture-1.inc"
  EXPECT_EQ(evaluate(total), 25);
  EXPECT_THAT(explain(total), ::testing::HasSubstr("fused: 1 map, 1 filter"));
}

TEST(ArchitecturePage, AnOperation) {
  const Array<double> centered(detail::wrap(ir::center(detail::unwrap(array<double>({1, 2, 6})))));
  EXPECT_THAT(evaluate(centered), ::testing::ElementsAre(-2, -1, 3));
  EXPECT_EQ(evaluate(cosine(array<double>({3, 4}), array<double>({4, 3}))), 0.96);
}

TEST(ArchitecturePage, APass) {
  ir::Lambda program = ir::parse("|x: f64| -(-(-x)) + -(-x)");
  program.body = ir::cancel_negations(program.body);
  EXPECT_THAT(program, is_ir("|x: f64| -x + x"));
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/differential/oracle.h"

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;

/// The rule that is broken if `program` gives what the interpreter makes of `instead`, or "".
std::string broken_rule(const std::string& program, const std::string& instead, bool ran_passes = true) {
  const auto objection =
      Oracle({ir::parse(program), {}}).objection(Oracle({ir::parse(instead), {}}).expected(), ran_passes);
  return objection ? objection->rule : "";
}

TEST(Oracle, ASuccessMustBeRepeated) {
  EXPECT_EQ(broken_rule("1 + 1", "2"), "");
  EXPECT_THAT(broken_rule("0.0", "-0.0"), HasSubstr("equal"));
  EXPECT_THAT(broken_rule("1", "1 / 0"), HasSubstr("must not fail"));
}

TEST(Oracle, OnlyAnUnusedFailureMayBeDropped) {
  EXPECT_EQ(broken_rule("{1 / 0, 2}.$1", "2"), "");
  EXPECT_THAT(broken_rule("{1 / 0, 2}.$1", "3"), HasSubstr("unused"));
  for (const char* used : {"1L / 0L", "lookup([1L], 1L)", "len(slice([1], 2L, 1L))", "len(zip([1], [1, 2]))",
                           "result(for(zip([1], [1, 2]), merger[i64, +], |b, i, x| merge(b, 1L)))",
                           "lookup(result(merge(vecmerger[i64, +]([0L]), {1L, 1L})), 0L)"}) {
    EXPECT_THAT(broken_rule(used, "0L"), HasSubstr("unused")) << used;
    EXPECT_THAT(broken_rule(used, "1L"), HasSubstr("unused")) << used;
  }
  EXPECT_THAT(broken_rule(R"({check(false, 1, invalid_value, "a", "b"), 2}.$1)", "2"), HasSubstr("check"));
}

TEST(Oracle, AnyFailureThatHappensMayBeReported) {
  EXPECT_EQ(broken_rule("{1 / 0, lookup([1], 1L)}", "lookup([1], 1L)", false), "");
  EXPECT_THAT(broken_rule("{1 / 0, lookup([1], 0L)}", "lookup([1], 1L)"), HasSubstr("operation that fails"));
}

TEST(Oracle, OnlyPassesMoveAPosition) {
  EXPECT_EQ(broken_rule("map([0, 0], |x| 1 / x)", "map([1, 0], |x| 1 / x)"), "");
  EXPECT_THAT(broken_rule("map([0, 0], |x| 1 / x)", "map([1, 0], |x| 1 / x)", false), HasSubstr("position"));
}

TEST(Oracle, AnEndlessProgramIsNotAffordable) {
  EXPECT_FALSE(is_affordable({ir::parse("iterate(0, |x| {x, true})"), {}}));
  EXPECT_FALSE(is_affordable({ir::parse("result(partitioner[i32](1000000000000L))"), {}}));
  EXPECT_TRUE(is_affordable({ir::parse("iterate(0, |x| {x + 1, x < 100})"), {}}));
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

TEST(UnusedFields, AnUnreadBuilderLeavesItsLoop) {
  const std::string text = R"(|v: vec[i32]| result(for(v, {appender[i32], merger[i32, +]}, |b, i, x|
      if(x > 0, {merge(b.$0, x * x), merge(b.$1, x)}, b))).$1)";
  EXPECT_THAT(optimized(text),
              is_ir("|v: vec[i32]| result(for(v, merger[i32, +], |b, i, x| if(x > 0, merge(b, x), b)))"));
  expect_outcome(text, {"[1, -2, 3]"}, "4");
}

TEST(UnusedFields, ItLeavesNestedStructsAndInnerLoopsToo) {
  const std::string text = R"(|m: vec[vec[i32]]|
      let r = result(for(m, {{merger[i32, max], appender[i32]}, merger[i32, +], appender[i64]}, |b, i, row|
        let both = for(row, b.$0, |c, j, x| {merge(c.$0, x), merge(c.$1, x)});
        {both, for(row, b.$1, |c, j, x| merge(c, x)), merge(b.$2, i)}));
      {r.$0.$0, r.$2})";
  EXPECT_EQ(count_in(text, "appender[i32]") + count_in(text, "merger[i32, +]"), 0);
  EXPECT_EQ(loops(text), 2);
  expect_outcome(text, {"[[1, 5], [3]]"}, "{5, [0, 1]}");
}

TEST(UnusedFields, TheChecksOfAnUnreadBuilderStay) {
  const std::string text = R"(|m: vec[vec[i32]]| result(for(m, {appender[i32], merger[i64, +]}, |b, i, row|
      {for(row, b.$0, |c, j, x| merge(c, check(x > 0, x, invalid_value, "test", "not positive"))),
       merge(b.$1, len(row))})).$1)";
  EXPECT_EQ(count_in(text, "appender"), 0);
  expect_outcome(text, {"[[1, 5], [3]]"}, "3");
  expect_outcome(text, {"[[1, 5], [0]]"}, "error: test: not positive (at element 1)");
}

TEST(UnusedFields, AStoredVectorKeepsOnlyTheFieldsThatAreRead) {
  const std::string text = R"(|v: vec[f64]| let w = map(v, |x| {exp(x), {x + 1.0, [x]}, x * 2.0});
      {lookup(w, 0L).$1.$0, sum(map(slice(w, 1L, 9L), |e| e.$2))})";
  EXPECT_EQ(count_in(text, "appender[{{}, {f64, {}}, f64}]"), 1);
  EXPECT_EQ(count_in(text, "exp("), 0);
  expect_outcome(text, {"[1.0, 2.0, 3.0]"}, "{2, 10}");
}

TEST(UnusedFields, CombiningBuildersKeepOnlyTheFieldsThatAreRead) {
  const auto expect_narrowed = [](const std::string& builder, const std::string& merged,
                                  const std::string& reader, const std::string& expected) {
    const std::string text = "|v: vec[i64]| let r = result(for(v, " + builder + ", |b, i, x| merge(b, " +
                             merged + "))); " + reader;
    EXPECT_EQ(count_in(text, "x * x"), 0) << text;
    expect_outcome(text, {"[1L, 0L, 1L]"}, expected);
  };
  expect_narrowed("merger[{i64, i64}, +]", "{x * x, i}", "r.$1", "3");
  expect_narrowed("scanner[{i64, i64}, +]", "{x * x, i}", "lookup(r, 1L).$1", "1");
  expect_narrowed("dictmerger[i64, {i64, i64}, +]", "{x, {x * x, i}}", "lookup(r, 1L).$1", "2");
  expect_narrowed("dictmerger[i64, i64, +]", "{x, x * x}", "map(tovec(r), |e| e.$0)", "[1, 0]");
  expect_narrowed("partitioner[{i64, i64}](2L)", "{x, {x * x, i}}", "map(r, |g| map(g, |e| e.$1))",
                  "[[1], [0, 2]]");
  expect_narrowed("partitioner[i64](2L)", "{x, x * x}", "map(r, |g| len(g))", "[1, 2]");
}

TEST(UnusedFields, ACustomCombinerKeepsAllItsFields) {
  expect_outcome(R"(|v: vec[i64]| result(for(v, merger[{i64, i64},
      commutative({99L, 0L}, |l, r| if(r.$0 < l.$0, r, l))], |b, i, x| merge(b, {x, i}))).$1)",
                 {"[5L, 2L, 7L]"}, "1");
}

TEST(UnusedFields, AValueThatIsUsedWholeKeepsAllItsFields) {
  const std::string text = "|v: vec[i32], c: bool| let w = map(v, |x| {x, -x}); if(c, w, [{0, 0}])";
  expect_outcome(text, {"[1]", "true"}, "[{1, -1}]");
  expect_outcome("|v: vec[i32]| lookup(sort(map(v, |x| {x, -x}), |l, r| l.$1 - r.$1), 0L).$0", {"[1, 2]"},
                 "2");
}

}  // namespace
}  // namespace spotweld::testing

#include "tests/compiler/optimized.h"

namespace spotweld::testing {
namespace {

TEST(JoinDictionaries, TotalsByOneKeyShareADictionary) {
  const std::string text = R"(|v: vec[i32]| let kept = filter(v, |x| x > 0);
      {reducebykey(map(kept, |x| {x % 2, x}), +), reducebykey(map(kept, |x| {x % 2, f64(x)}), max),
       reducebykey(map(kept, |x| {x % 2, x}), mean), sum(kept)})";
  EXPECT_EQ(count_in(text, "dictmerger"), 1);
  EXPECT_EQ(parallel_loops(text), 2);
  expect_outcome(text, {"[1, -2, 4, 5]"}, "{[{1, 6}, {0, 4}], [{1, 5}, {0, 4}], [{1, 3}, {0, 4}], 10}");
}

TEST(JoinDictionaries, EachCanStillBeProbedAndGiven) {
  const std::string text = R"(|v: vec[i32]|
      let r = result(for(v, {dictmerger[i32, i32, +], appender[i64], dictmerger[i32, i64, +]}, |b, i, x|
        if(x > 0, {merge(b.$0, {x, x}), merge(b.$1, i), merge(b.$2, {x, i})}, {b.$0, merge(b.$1, 0L), b.$2})));
      {lookup(r.$0, 3), r.$1, r.$2})";
  EXPECT_EQ(count_in(text, "dictmerger[i32, {i32, i64}, +]"), 1);
  expect_outcome(text, {"[3, -1, 2, 3]"}, "{6, [0, 0, 2, 3], [{3, 3}, {2, 2}]}");
}

TEST(JoinDictionaries, OtherKeysOrConditionsKeepThemApart) {
  const auto expect_apart = [](const std::string& body, const std::string& expected) {
    const std::string text =
        "|v: vec[i32]| result(for(v, {dictmerger[i32, i32, +], dictmerger[i32, i32, +]}, |b, i, x| " + body +
        "))";
    EXPECT_EQ(count_in(text, "dictmerger"), 2) << text;
    expect_outcome(text, {"[1, 2]"}, expected);
  };
  expect_apart("{merge(b.$0, {x, 1}), merge(b.$1, {x / 3, 1})}", "{[{1, 1}, {2, 1}], [{0, 2}]}");
  expect_apart("if(x > 1, {merge(b.$0, {x, 1}), merge(b.$1, {x, 1})}, {merge(b.$0, {x, 1}), b.$1})",
               "{[{1, 1}, {2, 1}], [{2, 1}]}");
  expect_apart("{merge(merge(b.$0, {7, 1}), {x, 1}), merge(b.$1, {x, 1})}",
               "{[{7, 2}, {1, 1}, {2, 1}], [{1, 1}, {2, 1}]}");
}

}  // namespace
}  // namespace spotweld::testing

#include <fmt/format.h>

#include "tests/ir/text/refusal.h"

namespace spotweld::testing {
namespace {

using ir::parse;

// `text` has a `{}` for each type that is left out.
template <class... Types>
void expect_inferred(const std::string& text, const Types&... types) {
  const auto hole = [](const auto&) { return "?"; };
  EXPECT_THAT(parse(fmt::format(fmt::runtime(text), hole(types)...)),
              is_ir(fmt::format(fmt::runtime(text), types...)));
}

TEST(Inference, AMergeGivesEachBuilderItsTypes) {
  const auto loop = [](const std::string& builder, const std::string& value) {
    return "|v: vec[f32]| result(for(v, " + builder + ", |b, i, x| merge(b, " + value + ")))";
  };
  EXPECT_THAT(parse(loop("appender", "v")), is_ir(loop("appender[vec[f32]]", "v")));
  expect_inferred(loop("appender[{{{}, vec[{}]}}](4L)", "{{i, v}}"), "i64", "f32");
  expect_inferred(loop("merger[{}, max]", "{{i, x}}"), "{i64, f32}");
  expect_inferred(loop("merger[{{{}, bool}}, max]", "{{i, true}}"), "i64");
  expect_inferred(loop("scanner[{}, +]", "x"), "f32");
  expect_inferred(loop("vecmerger[{}, +](v)", "{{i, x}}"), "f32");
  expect_inferred(loop("dictmerger[{}, {}, *]", "{{v, x}}"), "vec[f32]", "f32");
  expect_inferred(loop("groupmerger[{}, {}]", "{{x, v}}"), "f32", "vec[f32]");
  expect_inferred(loop("partitioner[{}](2L)", "{{i, x}}"), "f32");
  expect_inferred(loop("merger[{}, associative(0L, |p, q| p ^ q)]", "i"), "i64");
}

TEST(Inference, ACombinerSuitsTheInferredType) {
  expect_outcome(
      "|v: vec[i32?]| result(for(v, {merger[?, +], merger[?, argmax], merger[{?, i8?}, min]}, |b: {merger[?, "
      "+], ?, ?}, i, x|"
      "  {merge(b.$0, x), merge(b.$1, {x, i}), merge(b.$2, {i, null})}))",
      {"[null, 2, 3]"}, "{5, {3, 2}, {0, null}}");
}

TEST(Inference, AnArgumentGivesABuilderItsType) {
  expect_inferred("|v: vec[i8]| {{result(vecmerger[{}, +](v)), result(merger[{}, +](1.5))}}", "i8", "f64");
}

TEST(Inference, FollowsBuildersThroughNamesStructsBranchesAndLoops) {
  expect_outcome(R"(|rows: vec[vec[i32]]|
    let sizes = appender;
    let both = {sizes, {merger[?, +], appender}};
    let done = for(rows, both, |b, i, row|
      if(len(row) == 0L, b,
         {merge(b.$0, len(row)), for(row, b.$1, |c, j, x| {merge(c.$0, f64(x)), if(x > 1, merge(c.$1, {i, j}), c.$1)})}));
    {lookup(result(done.$0), 0L) + 1L, result(done.$1.$0) / 4.0, result(done.$1.$1)})",
                 {"[[1, 2], [], [3]]"}, "{3, 1.5, [{0, 1}, {2, 0}]}");
  expect_outcome("|n: i32| result(iterate({appender, 0}, |s| {{merge(s.$0, s.$1), s.$1 + 1}, s.$1 < n}).$0)",
                 {"2"}, "[0, 1, 2]");
  expect_outcome("|c: bool| result(if(c, appender, merge(appender, 1)))", {"false"}, "[1]");
  expect_outcome("|c: bool| result(merge(if(c, merger[?, +], merger[?, +](5)), 1))", {"false"}, "6");
}

TEST(Inference, AStatedTypeFillsAHole) {
  expect_inferred("result(appender[{}]): vec[i8]", "i8");
  expect_inferred("result(merge(appender[{}], []: vec[i8]?))", "vec[i8]?");
  expect_inferred("let b: merger[i8, +] = merger[{}, +]; result(b)", "i8");
  expect_inferred("result(for([1], appender[{}], |b: appender[u8], i, x| b))", "u8");
  expect_inferred("result(for([1], appender[{}], |b: appender[?], i: ?, x| merge(b, x): ?))", "i32");
}

TEST(Inference, AnEmptyVectorTakesTheTypeOfWhatItMeets) {
  expect_outcome(
      "|c: bool| {if(c, [], [1]), [[], [[2.5], []]], []: vec[i8], result(merge(appender[{i8, vec[i8]}], {1c, "
      "[]}))}",
      {"true"}, "{[], [[], [[2.5], []]], [], [{1, []}]}");
  expect_outcome("|n: i64| iterate([], |v| {flatten([v, [len(v)]]), len(v) < n})", {"2L"}, "[0, 1, 2]");
}

TEST(Inference, TheFirstMergeDecides) {
  expect_refused("result(merge(merge(appender, 1), 2L))",
                 "column 8: merge: the value is i64, but must be i32");
  expect_refused("result(merge(merger[?, +], [1]))", "column 14: merger: takes scalars or structs of them");
  expect_refused("result(merge(dictmerger[?, ?, +], 1))", "nothing tells this type");
}

TEST(Inference, ErrorsShowAHoleAsItWasWritten) {
  expect_refused("result(for([1], appender, |b, i, x| b))", "column 17: nothing tells this type");
  expect_refused("len([])", "column 5: nothing tells this type");
  expect_refused("len(appender)", "len: the input is appender[?], but must be a vector");
  expect_refused("len(merge(appender, [1]))", "len: the input is appender[vec[i32]], but must be a vector");
  expect_refused("result(for([1], appender, |b, i, x| merge(b, x + i)))", "the operands are i32 and i64");
  expect_refused("let v = []; if(true, v, [v])", "the second branch is vec[vec[?]], but must be vec[?]");
}

// Reading a loop once more for each hole around it would take 2^40 readings here.
TEST(Inference, NestsAndChainsAtNoExtraCost) {
  std::string nested = "a";
  for (int i = 0; i < 40; ++i)
    nested.insert(0, "result(for(v, merger[?, +], |b, i, a| merge(b, ").append(")))");
  EXPECT_EQ(parse("|v: vec[u8]| " + nested).body.type(), ScalarKind::u8);

  std::string chain = "|v: vec[u8]|";
  for (int i = 0; i < 1000; ++i)
    chain += "let b = appender; let v = result(for(v, b, |b, i, x| merge(b, x)));";
  EXPECT_EQ(parse(chain + "v").body.type(), parse_type("vec[u8]"));
}

}  // namespace
}  // namespace spotweld::testing

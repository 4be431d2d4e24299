#include "ir/build.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using ir::parse;

void expect_refused(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { parse(text); }, fails_with(ErrorCode::invalid_program, message)) << text;
}

TEST(Text, PrintsWhatItRead) {
  for (const char* text :
       {"|a: i32, b: i32| (a + b) * a - (b - a) % 3", "|a: bool, b: bool| !(a && b) || a & b",
        "|x: f32| {-1.5f, 1e-07, f32(inf), u64(-1L), -3c, 4si, -(-x)}",
        "|v: vec[{i8, vec[u16]}]| len(lookup(v, 0L).$1)",
        "|| result(merge(dictmerger[i32, {}, +], {1, {}}))"}) {
    EXPECT_EQ(to_text(parse(text)), text);
  }
}

TEST(Text, TakesWeldsLiteralsAndComments) {
  expect_outcome("# a note\n{0x1F, 0b101L, 7C, 2.5e3F, 1e2, 3l,}  # another", {}, "{31, 5, 7, 2500, 100, 3}");
}

TEST(Text, TheManualsExampleRuns) {
  const std::string page = file_contents(SPOTWELD_SOURCE_DIR "/docs/language.md");
  const std::size_t start = page.find('\n', page.find("```weld"));
  expect_outcome(page.substr(start, page.find("```", start) - start), {"[2.5, 30.0, 1.0]", "[2, 1, 3]"}, "8");
}

TEST(Text, AnInnerNameHidesAnOuterOne) {
  expect_outcome("|x: i32| let x = x + 1; {(let x = x * 2; x), x}", {"1"}, "{4, 2}");
}

TEST(Text, AnyNameOrMessagePrintsAsTextThatParses) {
  const ir::Expr odd = ir::variable("let \"x\" |", ScalarKind::boolean);
  const ir::Expr keyword = ir::variable("true", ScalarKind::boolean);
  const ir::Lambda program{{odd, keyword},
                           check(odd, keyword, {ErrorCode::invalid_value, "a\"b", "line\nback\\slash\\n"})};
  EXPECT_THAT(program, is_ir(to_text(program)));
}

TEST(Text, AnErrorShowsItsPlace) {
  expect_refused(
      "|x: i32|\n  x + 1L",
      "line 2, column 5: +: the operands are i32 and i64; cast one to the other's type\n    x + 1L\n      ^");
  expect_refused("|x: i32| y", "line 1, column 10: 'y' is not defined");
  expect_refused("|x| x", "needs a type");
  expect_refused("len(1", "expected ',' or ')', but the text ends");
  expect_refused("", "expected an expression");
  expect_refused("3000000000", "does not fit i32; an i64 ends in L");
  expect_refused("1.2.3", "is not a number");
  expect_refused("frobnicate(1)", "there is no function 'frobnicate'");
  expect_refused("map([1], |a, b| a)", "expected a function of 1 parameter(s)");
  expect_refused("let x: i64 = 1; x", "'x' is declared as i64, but is i32");
  expect_refused("result(merger[bool, +])", "cannot combine bool with +");
  expect_refused("{1}.$1", "{i32} has no field 1");
}

TEST(Text, RefusesNestingThatWouldExhaustTheStack) {
  expect_refused(std::string(100'000, '('), "nests more than");
  std::string sum = "1";
  for (int i = 0; i < 1000; ++i) sum += " + 1";
  expect_refused(sum, "nests more than");
}

TEST(Text, ParsesTypes) {
  EXPECT_EQ(
      parse_type(" vec[ {u8,dict[i64,f32]} ]"),
      Type::vector(Type::structure({ScalarKind::u8, Type::dictionary(ScalarKind::i64, ScalarKind::f32)})));
  EXPECT_THAT([] { parse_type("vec[float]"); }, fails_with(ErrorCode::invalid_program, "expected a type"));
}

TEST(Verify, ABuilderIsUsedOnce) {
  expect_refused("let b = appender[i32]; {result(merge(b, 1)), result(b)}", "is used twice");
  expect_refused("|c: bool| let b = appender[i32]; let d = merge(b, 1); result(if(c, d, b))",
                 "is used twice");
  expect_refused("result(for([1], {appender[i32], appender[i32]}, |b, i, x| {b.$0, b.$0}))", "is used twice");
  expect_outcome("|c: bool| let b = appender[i32]; result(if(c, merge(b, 1), b))", {"true"}, "[1]");
}

TEST(Verify, ALoopGivesBackItsOwnBuilders) {
  expect_refused("result(for([1], appender[i32], |b, i, x| appender[i32]))", "must give back the builders");
  expect_refused("result(for([1], {appender[i32], appender[i32]}, |b, i, x| {b.$1, b.$0}))",
                 "each in its place");
  expect_refused("let o = merger[i32, +]; map([1], |x| result(merge(o, x)))", "from outside it");
}

TEST(Verify, BuildersAndRangesStayInside) {
  expect_refused("appender[i32]", "cannot give the builder");
  expect_refused("|b: merger[i32, +]| result(b)", "cannot take the builder");
  expect_refused("len(rangeiter(0L, 1L, 1L))", "only as the input of a for loop");
}

}  // namespace
}  // namespace spotweld::testing

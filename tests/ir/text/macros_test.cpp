#include <fmt/format.h>

#include "tests/ir/text/refusal.h"

namespace spotweld::testing {
namespace {

using ir::parse;

TEST(Macros, AnArgumentIsWrittenWhereItIsRead) {
  EXPECT_THAT(parse("macro square(x) = x * x; |a: i32| square(square(a + 1))"),
              is_ir("|a: i32| (a + 1) * (a + 1) * ((a + 1) * (a + 1))"));
  expect_outcome("macro unless(c, x) = if(c, 0, x); |a: i32| unless(a == 0, 1 / a)", {"0"}, "0");
}

TEST(Macros, TheBodyCapturesNoNameOfAnArgument) {
  expect_outcome("macro add_one(e) = (let x = 1; x + e); |x: i32| add_one(x * 10)", {"2"}, "21");
  expect_outcome("macro shifted(v, by) = map(v, |x| x + by); |x: i32| shifted([1, 2], x)", {"10"},
                 "[11, 12]");
  expect_outcome("macro adder(by) = |x| x + by; |x: i32| adder(adder(x)(1))(100)", {"10"}, "111");
}

TEST(Macros, TheCallerCapturesNoNameOfTheBody) {
  expect_refused("macro scaled(x) = x * factor; |factor: i32| scaled(1)",
                 "'factor' is not defined; a macro sees only its parameters");
  expect_outcome("macro size(x) = abs(x); |a: i32| let abs = |x| 0; {size(a), abs(a)}", {"-3"}, "{3, 0}");
}

TEST(Macros, ANameInTheBodyHidesAParameter) {
  expect_outcome("macro f(x) = (let x = x + 1; map([10], |y| (|x| x * 2)(x + y))); |a: i32| f(a)", {"1"},
                 "[24]");
}

TEST(Macros, TakeAndStandForFunctions) {
  expect_outcome(R"(macro twice(f, x) = f(f(x));
                    macro fold(v, start, f) = result(for(v, start, f));
                    macro next(x) = x + 1;
                    macro feed(b, i, x) = merge(b, twice(next, x));
                    |v: vec[i32]| {map(v, next), fold(v, appender, feed), twice(|x| x * 3, 1), twice(sqrt, 16.0)})",
                 {"[1, 2]"}, "{[2, 3], [3, 4], 9, 2}");
  expect_outcome("macro main() = |a: i32| a + 1; main()", {"1"}, "2");
}

TEST(Macros, EachCallInfersItsOwnTypes) {
  expect_outcome("macro one(x) = result(merge(appender, x)); |a: i32| {one(a), one(1.5), one(one(true))}",
                 {"1"}, "{[1], [1.5], [[true]]}");
}

TEST(Macros, AnErrorShowsTheBodyAndTheCall) {
  expect_refused("macro inner(x) = x + 1;\nmacro outer(x) = inner(x);\n{1, outer(2.0)}",
                 "line 1, column 20: +: the operands are f64 and i32; cast one to the other's type\n"
                 "  macro inner(x) = x + 1;\n                     ^\n"
                 "in the macro 'inner', expanded from line 3, column 5\n  {1, outer(2.0)}\n      ^");
  expect_refused("macro same(x) = x;\nsame(nobody)", "line 2, column 6: 'nobody' is not defined\n");
  expect_refused("macro f(x) = x; f(1, 2)", "f takes 1 argument(s), not 2");
  expect_refused("macro f() = 1; macro f() = 2; f()", "two macros are named 'f'");
  expect_refused("macro f(x, x) = x; 1", "two parameters are named 'x'");
}

TEST(Macros, RecursionIsRefused) {
  expect_refused("macro f(x) = f(x) + f(x); f(1)", "the macro 'f' calls itself");
  expect_refused("macro f(x) = g(x); macro g(x) = map([x], f); f(1)", "the macro 'f' calls itself");
  expect_refused("macro self(f) = f(f); self(self)", "grows too large");
  expect_refused("macro self(f) = f(f)(f); self(self)", "no macro or function may call itself");
}

TEST(Macros, ExpansionIsBounded) {
  std::string macros = "macro m0(x) = x;";
  std::string aliases = "type t = i8;";
  std::string calls = "1";
  for (int i = 1; i <= 40; ++i) {
    macros += fmt::format("macro m{0}(x) = m{1}(x) + m{1}(x);", i, i - 1);
    aliases += "type t = {t, t};";
    calls.insert(0, "double(").append(")");
  }
  expect_outcome(macros + "m5(1)", {}, "32");
  expect_refused(macros + "m30(1)", "grows too large");
  expect_refused(macros + "m40(1)", "macros call each other more than 32 deep");
  expect_refused(aliases + "1", "grows too large");
  expect_refused("macro double(x) = x + x;" + calls, "grows too large");
}

TEST(Aliases, EachSeesThoseBeforeIt) {
  EXPECT_THAT(parse("type n = i32; type pair = {n, n}; type n = vec[n]; type sink = appender[?];"
                    "|p: pair, v: n?| let b: sink = appender[pair]; result(merge(b, p))"),
              is_ir("|p: {i32, i32}, v: vec[i32]?| let b = appender[{i32, i32}]; result(merge(b, p))"));
  expect_refused("type pair = {n, n}; type n = i32; 1", "column 14: expected a type, but found 'n'");
  expect_refused("type list = vec[list]; 1", "expected a type, but found 'list'");
}

}  // namespace
}  // namespace spotweld::testing

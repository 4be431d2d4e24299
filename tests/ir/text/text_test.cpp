#include "ir/core/build.h"
#include "tests/ir/text/refusal.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using ir::parse;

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

TEST(Text, AFinalCIsASuffixEvenInHexadecimal) {
  EXPECT_THAT(parse("{0x1fc, 0xc, 0x1cL, 0b11c, 0x7Fsi}"), is_ir("{31c, 12, 28L, 3c, 127si}"));
  expect_refused("0xabc", "0xabc does not fit i8, which its last letter asks for");
}

TEST(Text, AStringIsItsBytes) {
  expect_outcome(R"({"a#b", "", "\x00\xff\t\"\\", "\d\x4"})", {},
                 "{[97, 35, 98], [], [0, -1, 9, 34, 92], [92, 100, 92, 120, 52]}");
  EXPECT_EQ(parse(R"("")").body.type(), parse_type("vec[i8]"));
  expect_refused(R"("abc\")", "no closing quote");
  expect_refused(R"("abc\)", "no closing quote");
}

TEST(Text, AStrLiteralIsAConstantThatIsCheckedAsItIsRead) {
  EXPECT_THAT(parse(R"(macro text(s) = str(s); text("\xc3\xa9"))"), is_ir("as[str]([u8(195), u8(169)])"));
  expect_outcome(R"(|c: bool| if(c, str(""), str("\0")))", {"true"}, R"("")");
  expect_refused(R"(if(false, str("a\xc3"), str("")))", "column 15: str: ");
}

TEST(Text, AStatedTypeCoerces) {
  expect_outcome(
      "|a: i32| let n: i32? = a; {n, {a, [a]}: {x: ?, y: vec[i32?]}, map([a], |x: i32?| isnull(x))}", {"1"},
      "{1, {x: 1, y: [1]}, [false]}");
  expect_outcome("|a: i32| iterate(null[i32], |s| {a, isnull(s)})", {"1"}, "1");
  expect_refused("null[i32]: i32", "declared as i32, but is i32?");
}

TEST(Text, OperatorsBindAsInWeld) {
  EXPECT_THAT(parse("|p: bool, a: i32| p || p && p | p ^ p & p == a > a + a * -a"),
              is_ir("|p: bool, a: i32| p || (p && (p | (p ^ (p & (p == (a > (a + (a * (-a)))))))))"));
  EXPECT_THAT(parse("|a: i32| a - a - a / a % a << a + a"),
              is_ir("|a: i32| ((a - a) - ((a / a) % a)) << (a + a)"));
}

TEST(Text, AnyValueMayStateItsType) {
  EXPECT_THAT(parse("|a:i32, s:{i64,f32}| {-a:i32 * a:?, s:{?,f32}.$0:i64}"),
              is_ir("|a:i32, s:{i64,f32}| {-a * a, s.$0}"));
  expect_refused("1 + 2: i64", "column 6: this is declared as i64, but is i32");
  expect_refused("[1]: {?}", "this is declared as {?}, but is vec[i32]");
  expect_refused("let b: merger[?, *] = merger[i32, +]; result(b)", "is declared as merger[i32, *]");
}

TEST(Text, AColonInBracesNamesAFieldUnlessATypeFollows) {
  const auto type_of = [](const std::string& body) {
    return parse("type pair = {i32, i32}; |a: i32, p: pair, v: vec[i32], e: {{}, i32}| " + body)
        .body.type()
        .to_string();
  };
  EXPECT_EQ(type_of("{a: i32, p: pair}"), "{i32, {i32, i32}}");
  EXPECT_EQ(type_of("{p: {i32, ?}, 1}"), "{{i32, i32}, i32}");
  EXPECT_EQ(type_of("{e: {{}, i32}}"), "{{{}, i32}}");
  EXPECT_EQ(type_of("{v: vec[i32]}"), "{vec[i32]}");
  EXPECT_EQ(type_of("let b = appender[i32]; result({b: appender[i32]})"), "{vec[i32]}");
  EXPECT_EQ(type_of("{a: a, p: i64(a)}"), "{a: i32, p: i64}");
  EXPECT_EQ(type_of("{a: i64(a)}"), "{a: i64}");
  EXPECT_EQ(type_of("{a: {p: {}}}"), "{a: {p: {}}}");
  EXPECT_EQ(type_of("{a: null[i8]}"), "{a: i8?}");
  EXPECT_EQ(type_of("let str = 1; {a: str}"), "{a: i32}");
  expect_refused("{a: 1, 2}", "expected a field's name");
  expect_refused("{a: 1, a: 2}", "two fields are named 'a'");
  expect_refused("{a: 1}.b", "{a: i32} has no field 'b'");
}

TEST(Text, AFieldMayHaveAnyName) {
  expect_outcome(R"(|s: {"unit price": f64, let: i32, "": i8}| {s."unit price", s.let, s."", s.$1})",
                 {R"({"unit price": 1.5, let: 2, "": 3c})"}, "{1.5, 2, 3, 2}");
}

TEST(Text, AnnotationsAreCheckedAndThenIgnored) {
  EXPECT_THAT(
      parse(R"(|v: vec[i32]| @(note: "x", ratio: 0.5) let n = 1;
                         result(@(vectorize: true, size: 8L) for(v, @(impl: local) @() merger[i32, +],
                           |b: @(impl: local) merger[i32, +], i, x| @(predicate: false) if(x > @(a: b) n, merge(b, x), b))))"),
      is_ir("|v: vec[i32]| let n = 1; result(for(v, merger[i32, +], |b, i, x| if(x > n, merge(b, x), b)))"));
  expect_refused("@(predicate: 1) 1", "expected true or false for predicate");
  expect_refused("@(vectorize: yes) 1", "expected true or false for vectorize");
  expect_refused("@(size: 1.5) 1", "expected a whole number for size");
  expect_refused("@(a: +) 1", "expected a literal or a name");
}

TEST(Text, FunctionsCanBeNamedAndCalled) {
  expect_outcome("|x: i32| (|a, b: i32| a * a - b)(x + 1, 2) + (|| 10)()", {"2"}, "17");
  expect_outcome("|x: i32| let add = |y| x + y; let x = 100; {add(x), map([1], add)}", {"2"}, "{102, [3]}");
  expect_outcome("|x: i32| (|f, y| f(f(y)))(|y| y * x, 1)", {"3"}, "9");
  expect_outcome("|v: vec[f64]| map(map(v, sqrt), i32)", {"[4.0, 10.0]"}, "[2, 3]");
  expect_refused("(|a| a)(1, 2)", "the function takes 1 argument(s), not 2");
  expect_refused("(|f| f(f))(|f| f(f))", "no macro or function may call itself");
  expect_refused("{|x| x}", "a function is not a value");
  expect_refused("1(2)", "only a function can be called");
  expect_refused("let f = 1; map([1], f)", "expected a function of 1 parameter(s)");
  expect_refused("|a: i32, a: i32| a", "two parameters are named 'a'");
}

TEST(Text, NamesThatWeldLeavesFreeStayFree) {
  expect_outcome(
      "|str: i32, null: i32, scanner: i32, groupbuilder: i32, nan: i32| let sum = sum([str, null]); let as = "
      "1; let hash = 2; let check = 3; "
      "{sum + sum([as, hash, check]), scanner, groupbuilder, nan}",
      {"1", "2", "3", "4", "5"}, "{9, 3, 4, 5}");
  expect_outcome("type str = vec[i8]; macro hash(x) = len(x); macro abs(x) = x; |s: str| {hash(s), abs(-1)}",
                 {R"("ab")"}, "{2, -1}");
}

TEST(Text, BuildersTakeWeldsArguments) {
  expect_outcome(
      "|n: i64| {result(merge(appender[i64](n), n)), result(merge(merger[i64, *](n), 2L)), "
      "tovec(result(dictmerger[i32, i32, +](n)))}",
      {"4L"}, "{[4], 8, []}");
  expect_outcome("|n: i64| result(appender[i8](i64(assert(n > 0L))))", {"0L"},
                 "error: assert: the condition is false");
  expect_refused("result(appender[i8](1.5))", "the size is f64, but must be an integer");
  expect_refused("result(vecmerger[i8, +])", "takes the vector to start from");
  expect_refused("result(merger[i8])", "expected merger[T, combiner]");
  expect_refused("result(merger[i8, pow])", "expected +, *, min, max");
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
  expect_refused("iter([1], 0L)", "iter: takes 1 or 4 argument(s), not 2");
  expect_refused("as(1)", "as: takes a type, as in as[T]");
  expect_refused("len[i32]([1])", "len: takes no type");
  expect_refused("|v: vec[i32]| v[i32]", "an element of a vector is lookup(v, i)");
  expect_refused("|v: vec[i32]| v[0]", "an element of a vector is lookup(v, i)");
  expect_refused("{\"\xC3\xA9\", y}", "column 7: 'y' is not defined");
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

TEST(Text, EveryTypeReadsBackFromItsText) {
  for (const char* text :
       {"str", "vec[str?]?", "simd[f32]", R"({a: i32?, "b c": {}})", "dict[{str, vec[i8]}, {n: i64}]",
        "groupmerger[str, vec[i8]]", "scanner[i32, associative(0, |left: i32, right: i32| left | right)]",
        "dictmerger[i8, bool, commutative(false, |left: bool, right: bool| left ^ right)]"}) {
    EXPECT_EQ(parse_type(text).to_string(), text);
  }
  EXPECT_EQ(parse_type("groupbuilder[i8, i8]"), parse_type("groupmerger[i8, i8]"));
  EXPECT_THAT([] { parse_type("vec[?]"); },
              fails_with(ErrorCode::invalid_program, "nothing tells this type"));
  EXPECT_THAT([] { parse_type("simd[str]"); }, fails_with(ErrorCode::invalid_program, "a lane is a scalar"));
}

TEST(Verify, AMisusedBuilderIsShownInTheText) {
  expect_refused("let b = appender;\n{result(merge(b, 1)), result(b)}",
                 "line 2, column 23: the appender[i32] is used twice; go on with what its first use gave\n"
                 "  {result(merge(b, 1)), result(b)}\n                        ^");
  expect_refused("1L + result(for([1], merger[i64, +], |b, i, x| merger[i64, +]))",
                 "line 1, column 13: the function of 'for'");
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

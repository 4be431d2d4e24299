#include "compiler/passes/pipeline.h"

#include "ir/core/build.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using Names = std::vector<std::string>;

const char* const kSumOfSquares = "|v: vec[i64]| sum(map(v, |x| x * x + 0L))";

TEST(Pipeline, AcceptsWeldsPassNames) {
  const Names names = {"algebraic",
                       "cse",
                       "fix-iterate",
                       "infer-size",
                       "inline-apply",
                       "inline-let",
                       "inline-literals",
                       "inline-zip",
                       "loop-fusion",
                       "predicate",
                       "short-circuit-booleans",
                       "unroll-static-loop",
                       "unroll-structs",
                       "vectorize"};
  runtime::Engine engine({.passes = names});
  EXPECT_EQ(outcome(engine, ir::parse("sum(map([1, 2], |x| x * x))"), {}), "5");
}

TEST(Pipeline, AWeldNameSelectsItsCounterpartOrNothing) {
  const ir::Lambda program = ir::parse(kSumOfSquares);
  EXPECT_EQ(occurrences(to_text(compiler::optimize(program, Names{"algebraic"})), "+ 0L"), 0);
  EXPECT_EQ(occurrences(to_text(compiler::optimize(program, Names{"loop-fusion"})), "for("), 1);
  EXPECT_THAT(compiler::optimize(program, Names{"vectorize", "predicate"}), is_ir(kSumOfSquares));
}

TEST(Pipeline, RunsAndVerifiesAnExtraPass) {
  const ir::Lambda program = ir::parse("|x: i32| x");
  EXPECT_THAT(compiler::optimize(program, {}, [](const ir::Expr& body) { return body + 1; }),
              is_ir("|x: i32| x + 1"));
  const auto unbound = [](const ir::Expr& body) { return ir::variable("y", body.type()); };
  EXPECT_THAT([&] { std::ignore = compiler::optimize(program, {}, unbound); },
              fails_with(ErrorCode::internal, "broke the program"));
}

}  // namespace
}  // namespace spotweld::testing

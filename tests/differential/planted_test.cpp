// The tester must catch wrong rewrites, and shrink what it catches.

#include <stdexcept>

#include "ir/core/build.h"
#include "tests/differential/campaign.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using ::testing::HasSubstr;

constexpr std::uint64_t kMostSeeds = 1500;

Expr everywhere(const Expr& expr, const Rewrite& rule) {
  return rule(map_children(expr, [&](const Expr& child) { return everywhere(child, rule); }));
}

void expect_short(const Finding& finding, std::size_t most_nodes) {
  SCOPED_TRACE(describe(finding));
  EXPECT_FALSE(Referee().judge(finding.trial.sample, finding.trial.setup).objection)
      << "it is wrong without the rewrite too";
  EXPECT_LE(count_nodes(finding.trial.sample.program.body), most_nodes);
  for (const Value& argument : finding.trial.sample.arguments)
    EXPECT_LE(argument.is_vector() ? argument.vector().length() : 0, 3);
}

/// Expects a short program that breaks the rule `broken`, with `rule` as one more pass. Most seeds never meet
/// `rule`, and are not run.
Finding expect_caught(const Rewrite& rule, const std::string& broken, std::size_t most_nodes,
                      const Setup& setup = {.interprets = true}) {
  Referee referee([&](const Expr& program) { return everywhere(program, rule); });
  Campaign campaign([&](const Trial& trial) {
    const Expr& body = trial.sample.program.body;
    return everywhere(body, rule).is(body) ? Verdict() : referee.judge(trial.sample, trial.setup);
  });
  for (std::uint64_t seed = 0; seed < kMostSeeds; ++seed) {
    const auto finding = campaign.run(seed, setup);
    if (!finding || finding->objection.rule.find(broken) == std::string::npos) continue;
    expect_short(*finding, most_nodes);
    return *finding;
  }
  throw std::runtime_error("the wrong rewrite was not caught");
}

Expr swap_subtraction(const Expr& expr) {
  const auto* node = expr.as<Binary>();
  const bool applies = node != nullptr && node->op == BinaryOp::subtract && !literal_value(node->right);
  return applies ? node->right - node->left : expr;
}

TEST(PlantedRewrite, SwappedOperandsGiveAFindingThatRunsFromItsText) {
  const Finding finding = expect_caught(swap_subtraction, "", 10);
  const std::string text = describe(finding.trial.sample);
  const std::string heading = "# argument";
  Sample sample = {parse(text.substr(0, text.find(heading))), {}};
  for (std::size_t start = text.find(heading); start != std::string::npos;) {
    const std::size_t end = text.find(heading, start + 1);
    sample.arguments.push_back(interpret(parse(text.substr(start, end - start)), {}));
    start = end;
  }
  Referee referee([](const Expr& program) { return everywhere(program, swap_subtraction); });
  EXPECT_EQ(referee.judge(sample, finding.trial.setup).objection.value().evidence,
            finding.objection.evidence);
  EXPECT_THAT(describe(finding), HasSubstr("seed " + std::to_string(finding.seed)));
}

TEST(PlantedRewrite, AFloatTimesZeroIsZeroInTheJit) {
  const auto rule = [](const Expr& expr) {
    const auto* node = expr.as<Binary>();
    if (node == nullptr || node->op != BinaryOp::multiply || !is_float(expr.type().scalar())) return expr;
    const auto is_zero = [&](const Expr& side) {
      return literal_value(side) == Scalar{expr.type().scalar(), 0};
    };
    return is_zero(node->left) || is_zero(node->right) ? constant(expr.type(), 0) : expr;
  };
  expect_caught(rule, "results must be equal", 10, {.threads = {kShuffled}});
}

// It would be right, but that the index counts the elements that were dropped.
TEST(PlantedRewrite, AFilterFusedIntoALoopThatReadsItsIndex) {
  const auto rule = [](const Expr& expr) {
    const auto* consumer = expr.as<For>();
    const auto* stored =
        consumer != nullptr && consumer->inputs.size() == 1 ? consumer->inputs[0].as<Result>() : nullptr;
    const auto* filter = stored != nullptr ? stored->builder.as<For>() : nullptr;
    const auto* test = filter != nullptr ? filter->body.body.as<If>() : nullptr;
    const auto* kept = test != nullptr ? test->on_true.body.as<Merge>() : nullptr;
    if (kept == nullptr || filter->builder.as<NewBuilder>() == nullptr) return expr;
    if (as_builder(filter->builder.type())->kind != BuilderKind::append) return expr;
    if (!kept->builder.is(filter->builder_parameter()) || !test->on_false.body.is(kept->builder)) return expr;
    Exprs parameters = filter->body.parameters;
    parameters[0] = consumer->builder_parameter();
    const Expr body =
        let({{consumer->index(), filter->index()}, {consumer->element(0), kept->value}}, consumer->body.body);
    return make(
        For{filter->inputs, consumer->builder, {parameters, if_else(test->condition, body, parameters[0])}});
  };
  expect_caught(rule, "results must be equal", 25);
}

TEST(PlantedRewrite, AGuardedLookupIsSpeculated) {
  const auto rule = [](const Expr& expr) {
    const auto* branch = expr.as<If>();
    if (branch == nullptr || branch->on_true.body.as<Lookup>() == nullptr) return expr;
    return let("early", branch->on_true.body,
               [&](const Expr& early) { return if_else(branch->condition, early, branch->on_false.body); });
  };
  expect_caught(rule, "must not fail", 12);
}

TEST(PlantedRewrite, ALookupIsHoistedOutOfALoopThatMayBeEmpty) {
  const auto rule = [](const Expr& expr) {
    const auto* loop = expr.as<For>();
    if (loop == nullptr) return expr;
    const Exprs free = free_variables(loop->body);
    const ExprSet outer(free.begin(), free.end());
    Names names;
    // It stays out of branches and inner loops, so only the loop's own emptiness is overlooked.
    const Rewrite hoist = [&](const Expr& part) {
      if (part.as<Lookup>() != nullptr && reads_only(part, outer)) return names("hoisted", part);
      return map_parts(part, hoist, std::identity());
    };
    const Expr body = hoist(loop->body.body);
    if (body.is(loop->body.body)) return expr;
    return names.in(make(For{loop->inputs, loop->builder, {loop->body.parameters, body}}));
  };
  expect_caught(rule, "must not fail", 16);
}

TEST(PlantedRewrite, AnIndexPlusOneIsProvedInBounds) {
  const auto rule = [](const Expr& expr) {
    const auto* node = expr.as<Lookup>();
    const auto* index = node != nullptr && !node->is_proved ? node->index.as<Binary>() : nullptr;
    return index != nullptr && index->op == BinaryOp::add ? make(Lookup{node->vector, node->index, true})
                                                          : expr;
  };
  expect_caught(rule, "fails only on its data", 16);
}

Rewrite without_checks(bool is_droppable) {
  return [=](const Expr& expr) {
    const auto* node = expr.as<Check>();
    return node != nullptr && node->is_droppable == is_droppable ? node->value : expr;
  };
}

TEST(PlantedRewrite, ACheckIsDropped) { expect_caught(without_checks(false), "check is never dropped", 10); }

TEST(PlantedRewrite, ARequireIsDroppedThoughItsValueIsUsed) {
  expect_caught(without_checks(true), "unused failing value", 10);
}

TEST(PlantedRewrite, ADivisionByZeroGivesZero) {
  const auto rule = [](const Expr& expr) {
    const auto* node = expr.as<Binary>();
    if (node == nullptr || !own_traits(*node).may_fail) return expr;
    return let("divisor", node->right, [&](const Expr& divisor) {
      return if_else(divisor != 0, binary(node->op, node->left, divisor), divisor);
    });
  };
  expect_caught(rule, "unused failing value", 10);
}

}  // namespace
}  // namespace spotweld::testing

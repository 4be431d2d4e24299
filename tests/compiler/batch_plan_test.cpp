#include "compiler/batch/batch_plan.h"

#include "compiler/batch/aggregate_plan.h"
#include "compiler/batch/stage_constants.h"
#include "ir/core/build.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using namespace compiler;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using enum Strategy;

/// A program whose first two parameters are columns, stored plainly.
struct OverColumns {
  explicit OverColumns(const std::string& body)
      : staged(stage_constants(ir::parse("|x: vec[i64], y: vec[f64?], keys: vec[i64]| " + body), 2, {})) {
    for (const ir::Expr& column : std::span(staged.rest.parameters).first(2)) {
      const ir::Expr stored = ir::variable("stored", column.type().element());
      encoding.decoders.push_back({{ir::variable("position", ScalarKind::i64), stored}, stored});
    }
  }

  [[nodiscard]] TaskStep task(bool is_selected) const {
    const ir::Lambda whole = optimize(over_stored_columns(staged.rest, encoding, is_selected));
    return std::get<TaskStep>(
        make_batch_plan(whole, std::span(whole.parameters).last(is_selected ? 1 : 2)).steps[0].action);
  }

  /// Of what the state keeps, its count of rows included if it needs one.
  [[nodiscard]] std::vector<Strategy> kept() const {
    const Plan plan = make_aggregate_plan(staged.rest, encoding, {});
    std::vector<Strategy> strategies;
    for (const Target& target : std::get<LoopStep>(plan.steps[kAddRows].action).targets)
      strategies.push_back(target.strategy);
    return strategies;
  }

  Staged staged;
  Encoding encoding;
};

int loops_in(const ir::Expr& code) {
  return occurrences(to_text(ir::Lambda{free_variables(code), code}), "for(");
}

TEST(BatchPlans, AnIndexOfConstantsIsBuiltOnce) {
  const OverColumns program("let index = keyset(keys); map(x, |id| find(index, id))");
  EXPECT_THAT(to_text(program.staged.prelude), HasSubstr("dictmerger"));
  EXPECT_THAT(to_text(program.staged.rest), Not(HasSubstr("dictmerger")));
}

TEST(BatchPlans, AMapIsOneLoopThatFillsGivenMemory) {
  for (const bool is_selected : {false, true}) {
    const TaskStep task = OverColumns("map(zip(x, y), |r| f64(r.$0) * r.$1)").task(is_selected);
    EXPECT_EQ(loops_in(task.code), 1);
    ASSERT_THAT(task.stores, SizeIs(1));
    EXPECT_EQ(task.stores[0].end_column, 2);
    EXPECT_THAT(OverColumns("filter(x, |a| a > 0L)").task(is_selected).stores, IsEmpty());
  }
  EXPECT_THAT(OverColumns("zip(map(x, |a| a + 1L), map(y, |b| b * 2.0))").task(false).stores, SizeIs(2));
}

TEST(AggregatePlans, KeepNoRowsThatTheyCanCombine) {
  EXPECT_THAT(OverColumns("[sum(y) / f64(len(y))]").kept(), ElementsAre(reduce, reduce));
  EXPECT_THAT(OverColumns("[{sum(filter(x, |a| a > 0L)), reduce(y, max)}]").kept(),
              ElementsAre(reduce, reduce));
  EXPECT_THAT(OverColumns("sortby(reducebykey(zip(x, y), +), |e| e.$0)").kept(), ElementsAre(hash));
  EXPECT_THAT(OverColumns("result(for(x, vecmerger[i64, +](keys), |b, i, a| merge(b, {a, 1L})))").kept(),
              ElementsAre(copies));
}

TEST(AggregatePlans, CollectOnlyTheColumnsThatTheyMust) {
  EXPECT_THAT(OverColumns("[{lookup(sort(x, |a| a), len(x) / 2L), sum(y)}]").kept(),
              ::testing::UnorderedElementsAre(append, reduce, reduce));
  EXPECT_THAT(OverColumns("[argmax(x)]").kept(), ElementsAre(append));
}

}  // namespace
}  // namespace spotweld::testing

// What the relational algebra has beyond the operations on tables, which tests/python/test_tables.py compares
// with DuckDB.

#include <algorithm>
#include <utility>

#include "ir/graph/bind.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/query/relation.h"
#include "ir/ops/scalar/lifted.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {
namespace queries {

using namespace ir;
using namespace ir::ops;
using Cell = std::optional<int>;
using Row = std::tuple<Cell, Cell>;
using Rows = std::vector<Row>;

/// A query of scans that are told these sizes, with its rows sorted.
Operation query(const std::function<Relation(const std::vector<Relation>&)>& build,
                const std::vector<std::int64_t>& sizes = {1, 1, 1}) {
  return Operation([=](const Exprs& tables) {
    std::vector<Relation> scans;
    for (const Expr& table : tables) scans.push_back(Relation::scan(table, sizes[scans.size()]));
    const Relation rows = build(scans);
    std::vector<SortKey> keys;
    for (const Expr& column : rows.columns()) keys.push_back({.value = column, .nulls_first = true});
    return as_tree(rows.sort(keys).to_table());
  });
}

template <class T>
std::vector<T> in_order(std::vector<T> rows) {
  std::ranges::sort(rows);
  return rows;
}

Rows rows_with_nulls(int count, int keys) {
  Rows rows;
  for (int i = 0; i < count; ++i)
    rows.emplace_back(i % 7 == 3 ? Cell() : Cell(i % keys), i % 5 == 4 ? Cell() : Cell(i * i % 11));
  return rows;
}

// l.key = r.key AND l.value < r.value
Operation join_with_residual(JoinType type, const std::vector<std::int64_t>& sizes) {
  return query(
      [type](const std::vector<Relation>& t) {
        const Exprs& l = t[0].columns();
        const Exprs& r = t[1].columns();
        return t[0].join(type, t[1],
                         Condition::all({Condition::equal(l[0], r[0]),
                                         Condition::test(lifted_binary(BinaryOp::less, l[1], r[1]))}));
      },
      sizes);
}

std::optional<bool> truth_for(const Row& left, const Row& right) {
  const auto& [a, x] = left;
  const auto& [b, y] = right;
  if ((a && b && *a != *b) || (x && y && *x >= *y)) return false;
  return a && b && x && y ? std::optional(true) : std::nullopt;
}

struct NestedLoops {
  NestedLoops(const Rows& left, const Rows& right) {
    for (const Row& l : left) {
      std::optional<bool> mark = false;
      for (const Row& r : right) {
        if (truth_for(l, r) == true) outer.push_back(std::tuple_cat(l, r));
        if (mark != true && truth_for(l, r) != false) mark = truth_for(l, r);
      }
      if (mark != true) outer.push_back(std::tuple_cat(l, Row()));
      (mark == true ? semi : anti).push_back(l);
      marked.push_back(std::tuple_cat(l, std::tuple(mark)));
    }
    full = outer;
    for (const Row& r : right) {
      if (std::ranges::none_of(left, [&](const Row& l) { return truth_for(l, r) == true; }))
        full.push_back(std::tuple_cat(Row(), r));
    }
  }

  std::vector<std::tuple<Cell, Cell, Cell, Cell>> outer;
  std::vector<std::tuple<Cell, Cell, Cell, Cell>> full;
  Rows semi;
  Rows anti;
  std::vector<std::tuple<Cell, Cell, std::optional<bool>>> marked;
};

TEST(Query, JoinsWithAResidualAgreeWithNestedLoopsWhicheverSideHasTheTable) {
  const Rows repeated = rows_with_nulls(24, 6);
  const Rows unique = {{4, 9}, {0, 5}, {1, Cell()}, {8, 1}};
  for (const std::vector<std::int64_t>& sizes : {std::vector<std::int64_t>{99'999, 9}, {9, 99'999}}) {
    const Operation outer = join_with_residual(JoinType::left, sizes);
    const Operation full = join_with_residual(JoinType::full, sizes);
    const Operation semi = join_with_residual(JoinType::semi, sizes);
    const Operation anti = join_with_residual(JoinType::anti, sizes);
    for (const auto& [left, right] :
         {std::pair(repeated, unique), {unique, repeated}, {repeated, {}}, {{}, unique}}) {
      const NestedLoops expected(left, right);
      outer.gives({left, right}, in_order(expected.outer));
      full.gives({left, right}, in_order(expected.full));
      semi.gives({left, right}, in_order(expected.semi));
      anti.gives({left, right}, in_order(expected.anti));
    }
  }
}

TEST(Query, AMarkIsNullIfTheConditionIsNullForSomeRowAndTrueForNone) {
  const Operation mark = join_with_residual(JoinType::mark, {1, 1});
  const Rows left = rows_with_nulls(24, 6);
  for (const Rows& right : {rows_with_nulls(9, 4), Rows{{4, 9}, {0, 5}, {1, Cell()}}, Rows()})
    mark.gives({left, right}, in_order(NestedLoops(left, right).marked));
}

TEST(Query, ASingleJoinOrAScalarSubqueryRefusesASecondRow) {
  const Operation single = join_with_residual(JoinType::single, {1, 1});
  const Rows right = {{1, 5}, {1, 3}};
  single.shows({Rows{{1, 4}, {2, 0}}, right}, "[{1, 4, 1, 5}, {2, 0, null, null}]");
  single.fails({Rows{{1, 2}}, right}, ErrorCode::invalid_value, "a row has 2 matches");
  const Operation scalar([](const Exprs& a) { return as_tree(Relation::scan(a[0]).to_scalar()); });
  scalar.shows({std::vector{7}}, "7");
  scalar.shows({std::vector<int>()}, "null");
  scalar.fails({std::vector{7, 8}}, ErrorCode::invalid_value, "it gives 2 rows");
}

TEST(Query, AProductIsJoinedOnWhatEverySideOfAnOrDemands) {
  const auto build = [](const std::vector<Relation>& t) {
    const Exprs& a = t[0].columns();
    const Exprs& b = t[1].columns();
    const Exprs& c = t[2].columns();
    const auto side = [&](const Expr& test) {
      return Condition::all({Condition::equal(a[0], c[0]), Condition::test(test)});
    };
    return t[0]
        .join(JoinType::inner, t[1], {})
        .join(JoinType::inner, t[2], {})
        .filter(Condition::all(
            {Condition::equal(b[0], c[0]), Condition::any({side(a[1] > b[1]), side(c[1] == 0)})}))
        .project({a[1], b[1], c[1]});
  };
  // Every triple of these would take the interpreter minutes.
  std::vector<std::tuple<int, int>> many;
  for (int i = 0; i < 3000; ++i) many.emplace_back(i, i % 5);
  const std::vector<std::tuple<int, int>> few = {{3, 1}, {3, 4}, {10, 9}, {11, 9}};
  query(build, {99'999, 4, 99'999}).shows({many, few, many}, "[{0, 9, 0}, {3, 1, 3}]");
}

TEST(Query, AConditionThatCanFailSeesOnlyTheRowsThatTheOthersKeep) {
  const auto build = [](const std::vector<Relation>& t) {
    const Expr& x = t[0].columns()[0];
    return t[0]
        .join(JoinType::inner, t[1], Condition::equal(x, t[1].columns()[0]))
        .filter(Condition::all({Condition::test(x != 2), Condition::test(literal(6) / (x * (x - 2)) > 0)}));
  };
  query(build).shows({std::vector{0, 1, 2, 3}, std::vector{1, 2, 3}}, "[{3, 3}]");
}

TEST(Query, SetOperationsCountCopiesAndTakeNullsAsEqual) {
  const std::vector<Cell> left = {1, 1, 1, Cell(), Cell(), 2};
  const std::vector<Cell> right = {1, 1, Cell(), 3};
  const auto combined = [](SetOperation operation) {
    return query([=](const std::vector<Relation>& t) { return t[0].combine(operation, t[1]); });
  };
  combined(SetOperation::union_distinct).shows({left, right}, "[{null}, {1}, {2}, {3}]");
  combined(SetOperation::intersect_all).shows({left, right}, "[{null}, {1}, {1}]");
  combined(SetOperation::intersect_distinct).shows({left, right}, "[{null}, {1}]");
  combined(SetOperation::except_all).shows({left, right}, "[{null}, {1}, {2}]");
  combined(SetOperation::except_distinct).shows({left, right}, "[{2}]");
  combined(SetOperation::union_all)
      .refuses({left, std::vector{0.5}}, "column 0 is i32? in one input, and f64");
}

TEST(Query, EachGroupingSetHasItsFilteredAndDistinctMeasures) {
  const auto build = [](const std::vector<Relation>& t) {
    const Exprs& c = t[0].columns();
    const Measure quotients{
        .function = AggregateFunction::sum, .arguments = {literal(6) / c[1]}, .filter = c[1] != 0};
    const Measure mean{.function = AggregateFunction::mean,
                       .arguments = {c[1]},
                       .is_distinct = true,
                       .type = Type::decimal(4, 2)};
    return t[0].aggregate({c[0]}, {{0}, {}}, {quotients, mean});
  };
  const Operation totals = query(build);
  using Pairs = std::vector<std::tuple<int, int>>;
  totals.shows({Pairs{{1, 2}, {1, 2}, {1, 3}, {2, 0}}},
               "[{null, 8, 1.67, 1}, {1, 8, 2.50, 0}, {2, null, 0.00, 0}]");
  totals.shows({Pairs()}, "[{null, null, null, 1}]");
}

TEST(Query, ASumOrAProductThatDoesNotFitWrapsOrSaturates) {
  const auto build = [](const std::vector<Relation>& t) {
    std::vector<Measure> measures;
    for (const AggregateFunction function : {AggregateFunction::sum, AggregateFunction::product}) {
      for (const IntegerOverflow policy : {IntegerOverflow::wrap, IntegerOverflow::saturate})
        measures.push_back({.function = function,
                            .arguments = t[0].columns(),
                            .type = ScalarKind::i8,
                            .on_overflow = policy});
    }
    return t[0].aggregate({}, measures);
  };
  query(build).shows({std::vector{101, 99, -1}}, "[{-57, 127, -15, -128}]");
}

TEST(Query, AFrameMayLieWhollyBeforeOrAfterItsRow) {
  const auto build = [](const std::vector<Relation>& t) {
    const Expr& x = t[0].columns()[0];
    const auto over = [&](AggregateFunction function, std::optional<std::int64_t> start,
                          std::optional<std::int64_t> end) {
      return WindowFunction{
          WindowFunction::Kind::aggregate, {}, {function, {x}}, {Frame::Unit::rows, start, end}};
    };
    return t[0].window(
        {{},
         {{x}},
         {over(AggregateFunction::sum, std::nullopt, -1), over(AggregateFunction::first, 1, std::nullopt),
          over(AggregateFunction::count, 2, 3)}});
  };
  query(build).shows({std::vector{4, 1, 2}}, "[{1, null, 2, 1}, {2, 1, 4, 0}, {4, 3, null, 0}]");
}

TEST(Query, AnAliasJoinsARelationWithItselfAndFetchSkipsRows) {
  const auto build = [](const std::vector<Relation>& t) {
    const Relation middle = t[0].sort({{t[0].columns()[0], Direction::descending}}).fetch(1, 3);
    EXPECT_THAT([&] { static_cast<void>(middle.join(JoinType::inner, middle, {})); },
                fails_with(ErrorCode::invalid_program, "alias"));
    const Relation other = middle.alias();
    return middle.join(JoinType::inner, other, Condition::equal(middle.columns()[0] + 1, other.columns()[0]));
  };
  query(build).shows({std::vector{1, 5, 3, 2, 4}}, "[{2, 3}, {3, 4}]");
}

}  // namespace queries
}  // namespace
}  // namespace spotweld::testing

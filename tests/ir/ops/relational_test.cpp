#include <algorithm>

#include "ir/graph/bind.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/relational/query/vector_join.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/strings/letter_case.h"
#include "ir/ops/strings/strings.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using namespace ir::ops;
using std::nullopt;
using std::optional;
using std::string;
using std::vector;

Expr first(const Expr& row) { return row[0]; }
Expr itself(const Expr& x) { return x; }

Operation sorted(Direction direction, const UnaryFunction& key = first) {
  return Operation([=](const Exprs& a) { return sort_by(a[0], key, direction); });
}

Operation top(Direction direction, const UnaryFunction& key = first) {
  return Operation([=](const Exprs& a) { return top_k(a[0], a[1], key, direction); });
}

template <class Key>
void expect_stable_order(const vector<vector<Key>>& columns, Direction direction) {
  const Operation sort_all = sorted(direction);
  const Operation take = top(direction);
  for (const vector<Key>& keys : columns) {
    vector<std::tuple<Key, int>> rows;
    for (const Key& key : keys) rows.emplace_back(key, rows.size());
    auto expected = rows;
    std::ranges::stable_sort(expected, [&](const auto& x, const auto& y) {
      return direction == Direction::ascending ? std::get<0>(x) < std::get<0>(y)
                                               : std::get<0>(y) < std::get<0>(x);
    });
    sort_all.gives({rows}, expected);
    for (const std::size_t count : {0UL, 1UL, 7UL, rows.size() / 2, rows.size() + 1}) {
      auto start = expected;
      start.resize(std::min(count, start.size()));
      take.gives({rows, count}, start);
    }
  }
}

TEST(Sorting, IsStableAndTopKIsItsStart) {
  vector<int> scattered;
  vector<int> rising;
  vector<std::tuple<string, int>> pairs;
  for (int i = 0; i < 150; ++i) {
    scattered.push_back(i * 37 % 23 - 9);
    rising.push_back(i);
    if (i < 40) pairs.emplace_back(string(i % 3, 'a') + (i % 4 == 0 ? "é" : ""), i % 2);
  }
  for (const Direction direction : {Direction::ascending, Direction::descending}) {
    expect_stable_order<int>({scattered, rising, vector(70, 3), {1}, {}}, direction);
    expect_stable_order(vector<decltype(pairs)>{pairs}, direction);
  }
}

TEST(Sorting, PutsNanAndThenNullLastInBothDirections) {
  const vector<Masked<double>> keys = {{-9, false},       {kNan, true}, {0.0, true},
                                       {kInfinity, true}, {-0.0, true}, {-1, true}};
  sorted(Direction::ascending, itself).shows({keys}, "[-1, 0, -0, inf, nan, null]");
  sorted(Direction::descending, itself).shows({keys}, "[inf, 0, -0, -1, nan, null]");
  top(Direction::descending, itself).shows({keys, 2}, "[inf, 0]");
  top(Direction::descending, itself)
      .fails({keys, -1}, ErrorCode::invalid_value, "topk: cannot take -1 elements");
}

TEST(Sorting, TakesAKeyThatLoops) {
  const vector<string> names = {"b", "A", "a", "B"};
  sorted(Direction::ascending, lower_ascii).gives({names}, vector<string>{"A", "a", "b", "B"});
  top(Direction::descending, lower_ascii).gives({names, 3}, vector<string>{"b", "B", "A"});
}

TEST(Grouping, NumbersKeysAsFirstSeen) {
  const vector<Masked<string>> names = {{"b", true}, {"x", false}, {"", true},
                                        {"b", true}, {"y", false}, {"a", true}};
  const Operation distinct([](const Exprs& a) { return unique(a[0]); });
  const Operation numbered([](const Exprs& a) { return number_keys(a[0]); });
  distinct.shows({names}, R"(["b", null, "", "a"])");
  numbered.shows({names}, R"({[0, -1, 1, 0, -1, 2], ["b", "", "a"]})");
  numbered.shows({vector{kNan, 0.0, -kNan, -0.0}}, "{[0, 1, 0, 1], [nan, 0]}");
  numbered.shows({vector<double>()}, "{[], []}");
  Operation([](const Exprs& a) {
    return group_by(a[0], byte_length);
  }).shows({names}, R"([{1, ["b", "b", "a"]}, {null, [null, null]}, {0, [""]}])");
}

TEST(Dictionaries, GiveZeroOrNullForAnAbsentKey) {
  const Operation get([](const Exprs& a) {
    return let("table", group_by(a[0], byte_length), [&](const Expr& table) {
      return map(a[1], [&](const Expr& key) {
        return tuple({optional_lookup(table, key), value_or_null(table, key)});
      });
    });
  });
  get.shows({vector<string>{"a"}, vector<Masked<std::int64_t>>{{1, true}, {2, true}, {1, false}}},
            R"([{{true, ["a"]}, ["a"]}, {{false, []}, null}, {{false, []}, null}])");
}

Operation joined(JoinType kind) {
  return Operation([=](const Exprs& a) { return as_tree(hash_join(kind, a[0], a[1], first, first)); });
}

template <class L, class R, class Matches>
void expect_as_nested_loops(const vector<L>& left, const vector<R>& right, const Matches& matches) {
  vector<std::tuple<L, R>> inner;
  vector<std::tuple<L, optional<R>>> outer;
  vector<L> semi;
  vector<L> anti;
  for (const L& x : left) {
    const std::size_t before = inner.size();
    for (const R& y : right) {
      if (!matches(std::get<0>(x), std::get<0>(y))) continue;
      inner.emplace_back(x, y);
      outer.emplace_back(x, y);
    }
    if (inner.size() == before) outer.emplace_back(x, nullopt);
    (inner.size() == before ? anti : semi).push_back(x);
  }
  joined(JoinType::inner).gives({left, right}, inner);
  joined(JoinType::left).gives({left, right}, outer);
  joined(JoinType::semi).gives({left, right}, semi);
  joined(JoinType::anti).gives({left, right}, anti);
}

TEST(Join, AgreesWithNestedLoops) {
  vector<std::tuple<Masked<int>, int>> left;
  vector<std::tuple<Masked<int>, string>> right;
  for (int i = 0; i < 45; ++i) {
    left.emplace_back(Masked<int>{i * 5 % 17, i % 4 != 0}, i);
    right.emplace_back(Masked<int>{i * i % 13, i % 5 != 0}, std::to_string(i));
  }
  const auto matches = [](auto x, auto y) { return x.is_valid && y.is_valid && x.payload == y.payload; };
  expect_as_nested_loops(left, right, matches);
  expect_as_nested_loops(left, decltype(right)(), matches);
  expect_as_nested_loops(decltype(left)(), right, matches);
}

TEST(Join, ANullInOneColumnOfTheKeyMatchesNothing) {
  using Left = std::tuple<std::tuple<optional<string>, int>>;
  using Right = std::tuple<std::tuple<optional<string>, optional<int>>>;
  const vector<Left> left = {Left({"a", 0}), Left({nullopt, 1}), Left({"b", 2})};
  const vector<Right> right = {Right({"a", nullopt}), Right({nullopt, 1}), Right({"b", 2})};
  expect_as_nested_loops(left, right, [](const auto& x, const auto& y) { return std::get<0>(x) && x == y; });
  joined(JoinType::inner)
      .refuses({vector{std::tuple(1)}, vector{std::tuple(1.0)}}, "join: the keys are i32 and f64");
}

}  // namespace
}  // namespace spotweld::testing

#include "ir/ops/scalar/lifted.h"

#include <algorithm>

#include "ir/core/traverse.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/simd.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/ordering.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using namespace ir::ops;
using std::nullopt;
using std::optional;
using std::vector;
using Truth = optional<bool>;

const vector<Masked<bool>> kTruths = {{false, true}, {true, true}, {false, false}, {true, false}};
const vector<Masked<int>> kNumbers = {{7, true}, {-2, true}, {0, false}, {7, false}, {-1, false}};

template <class T>
optional<T> seen(const Masked<T>& x) {
  return x.is_valid ? optional(x.payload) : nullopt;
}

Truth sql_and(Truth x, Truth y) { return x == false || y == false ? false : x && y ? Truth(true) : nullopt; }
Truth sql_or(Truth x, Truth y) { return x == true || y == true ? true : x && y ? Truth(false) : nullopt; }

TEST(Lifted, PlainScalarsGivePlainNodes) {
  const Expr x = variable("x", ScalarKind::i32);
  const Expr p = variable("p", ScalarKind::boolean);
  EXPECT_TRUE(equivalent(lifted_binary(BinaryOp::less, x, x), binary(BinaryOp::less, x, x)));
  EXPECT_TRUE(equivalent(lifted_unary(UnaryOp::negate, x + 1), unary(UnaryOp::negate, x + 1)));
  EXPECT_TRUE(equivalent(lifted_cast(ScalarKind::f32, x), cast(ScalarKind::f32, x)));
  EXPECT_TRUE(equivalent(lifted_and(p, x > 0), logical_and(p, x > 0)));
  EXPECT_TRUE(equivalent(lifted_or(p, x > 0), logical_or(p, x > 0)));
  EXPECT_TRUE(equivalent(lifted_if(p, x, x + 1), if_else(p, x, x + 1)));
}

TEST(Lifted, LogicHasThreeValues) {
  const auto logic = [](const Exprs& a) {
    return tuple({lifted_and(a[0], a[1]), lifted_binary(BinaryOp::bit_and, a[0], a[1]), lifted_or(a[0], a[1]),
                  lifted_binary(BinaryOp::bit_or, a[0], a[1])});
  };
  const auto expected = [](Truth x, Truth y) {
    return std::tuple(sql_and(x, y), sql_and(x, y), sql_or(x, y), sql_or(x, y));
  };
  const vector<bool> plain = {false, true};
  expect_on_pairs(kTruths, kTruths, logic, [&](auto x, auto y) { return expected(seen(x), seen(y)); });
  expect_on_pairs(plain, kTruths, logic, [&](bool x, auto y) { return expected(x, seen(y)); });
  expect_on_pairs(kTruths, plain, logic, [&](auto x, bool y) { return expected(seen(x), y); });
}

TEST(Lifted, NullsPropagateAndTheirPayloadsNeverFail) {
  const auto build = [](const Exprs& a) {
    return tuple({lifted_binary(BinaryOp::divide, a[0], a[1]), lifted_binary(BinaryOp::equal, a[0], a[1]),
                  lifted_binary(BinaryOp::add, literal(1), a[1]),
                  lifted_cast(ScalarKind::f64, lifted_unary(UnaryOp::negate, a[0]))});
  };
  expect_on_pairs(kNumbers, kNumbers, build, [](auto x, auto y) {
    const bool both = x.is_valid && y.is_valid;
    return std::tuple(both ? optional(x.payload / y.payload) : nullopt,
                      Masked<bool>{x.payload == y.payload, both}, Masked<int>{1 + y.payload, y.is_valid},
                      Masked<double>{-1.0 * x.payload, x.is_valid});
  });
  const Operation divide =
      on_rows([](const Exprs& a) { return lifted_binary(BinaryOp::divide, a[0], a[1]); });
  divide.fails({vector<optional<int>>{nullopt, 1}, vector{0, 0}}, ErrorCode::division_by_zero, "element 1");
}

TEST(Lifted, GuardsHold) {
  const Operation guarded = on_rows([](const Exprs& a) {
    const auto is_small = [&] {
      return lifted_binary(BinaryOp::greater, lifted_binary(BinaryOp::divide, literal(10), a[0]), literal(1));
    };
    return tuple({lifted_and(lifted_binary(BinaryOp::not_equal, a[0], literal(0)), is_small()),
                  lifted_or(lifted_binary(BinaryOp::equal, a[0], literal(0)), is_small())});
  });
  guarded.shows({vector<optional<int>>{0, 2, nullopt, 20}},
                "[{false, true}, {true, true}, {null, null}, {false, false}]");
}

TEST(Lifted, ANullConditionIsFalse) {
  on_rows([](const Exprs& a) {
    return tuple(
        {lifted_if(a[0], literal(1), null_of(ScalarKind::i32)), lifted_select(a[0], literal(1), literal(2))});
  }).shows({kTruths}, "[{null, 2}, {1, 1}, {null, 2}, {null, 2}]");
  Operation([](const Exprs& a) {
    return filter(a[0], [](const Expr& x) { return x; });
  }).shows({kTruths}, "[true]");
}

TEST(Lifted, SimdGoesLaneByLane) {
  const Operation clamp([](const Exprs& a) {
    return let("x", as(Type::simd(ScalarKind::i32), a[0]), [&](const Expr& x) {
      const Expr is_inside = lifted_and(lifted_binary(BinaryOp::greater, x, broadcast(a[1])),
                                        lifted_binary(BinaryOp::less, x, broadcast(literal(9))));
      return lifted_cast(ScalarKind::f32, lifted_select(is_inside, x, lifted_unary(UnaryOp::negate, x)));
    });
  });
  clamp.shows({std::tuple(1, 5, 9, 3), 2}, "{-1, 5, -9, 3}");
}

TEST(Lifted, RefusesWhatHasNoMeaning) {
  const auto with = [](BinaryOp op) {
    return Operation([op](const Exprs& a) { return lifted_binary(op, a[0], a[1]); });
  };
  with(BinaryOp::less).refuses({vector{1}, vector{1.0}}, "<: cannot compare vec[i32] with vec[f64]");
  with(BinaryOp::equal)
      .refuses({std::string("a"), vector<std::uint8_t>{97}}, "cannot compare str with vec[u8]");
  with(BinaryOp::add).refuses({optional(1), 1.0}, "+: the operands are i32 and f64");
  Operation([](const Exprs& a) {
    return lifted_binary(BinaryOp::add, broadcast(a[0]), a[1]);
  }).refuses({1, 1}, "hint: broadcast");
  Operation([](const Exprs& a) {
    return lifted_and(a[0], a[1]);
  }).refuses({true, 1}, "&&: the operands are bool and i32");
}

template <class T>
void expect_standard_order(const vector<T>& values) {
  const auto build = [](const Exprs& a) {
    Exprs results = {compare(a[0], a[1])};
    for (const BinaryOp op : {BinaryOp::equal, BinaryOp::not_equal, BinaryOp::less, BinaryOp::greater_equal,
                              BinaryOp::min, BinaryOp::max}) {
      results.push_back(lifted_binary(op, a[0], a[1]));
    }
    return tuple(results);
  };
  expect_on_pairs(values, values, build, [](const T& x, const T& y) {
    return std::tuple(x < y    ? -1
                      : x == y ? 0
                               : 1,
                      x == y, x != y, x < y, x >= y, std::min(x, y), std::max(x, y));
  });
}

TEST(Ordering, IsLexicographic) {
  const std::string sixteen(16, 'a');
  expect_standard_order<std::string>({"", "a", "ab", "b", "é", "z", sixteen, sixteen + "a", sixteen + "b"});
  expect_standard_order<vector<vector<int>>>({{}, {{}}, {{-1}}, {{1}}, {{1}, {}}, {{1, 2}}});
  expect_standard_order<std::tuple<int, std::string, bool>>(
      {{1, "b", false}, {1, "b", true}, {1, "c", false}, {0, "z", true}});
}

TEST(Ordering, PutsNanAndThenNullLastAtAnyDepth) {
  using Ranked = std::tuple<vector<Masked<double>>, int>;
  const vector<Ranked> values = {{{{-kInfinity, true}}, 0}, {{{-0.0, true}}, 1}, {{{0.0, true}}, 1},
                                 {{{kInfinity, true}}, 2},  {{{kNan, true}}, 3}, {{{-kNan, true}}, 3},
                                 {{{1.0, false}}, 4},       {{{kNan, false}}, 4}};
  const auto build = [](const Exprs& a) {
    return tuple({compare(a[0][0], a[1][0]), lifted_binary(BinaryOp::equal, a[0][0], a[1][0])});
  };
  expect_on_pairs(values, values, build, [](const Ranked& x, const Ranked& y) {
    return std::tuple(std::clamp(std::get<1>(x) - std::get<1>(y), -1, 1), std::get<1>(x) == std::get<1>(y));
  });
}

TEST(Nulls, AreTestedAndReplaced) {
  const auto build = [](const Exprs& a) {
    return tuple({is_null(a[0]), coalesce(a[0], a[1]), coalesce(a[0], literal(3)),
                  is_not_distinct(a[0], a[1]), null_if(a[0], a[1]), valid_when(a[0], is_valid(a[1]))});
  };
  expect_on_pairs(kNumbers, kNumbers, build, [](auto left, auto right) {
    const optional<int> x = seen(left);
    const optional<int> y = seen(right);
    return std::tuple(!x, x ? x : y, x.value_or(3), x == y, x == y ? nullopt : x, y ? x : nullopt);
  });
  Operation([](const Exprs& a) { return drop_nulls(a[0]); }).gives({kNumbers}, vector{7, -2});
}

TEST(Nulls, AFallbackRunsOnlyForANull) {
  const Operation first = on_rows([](const Exprs& a) { return coalesce(a[0], value_or_error(a[1])); });
  using Column = vector<optional<int>>;
  first.gives({Column{1, nullopt}, Column{nullopt, 2}}, vector{1, 2});
  first.fails({Column{1, nullopt, nullopt}, Column{nullopt, 2, nullopt}}, ErrorCode::invalid_value,
              "unwrap: the value is null (at element 2)");
}

TEST(Nulls, EveryTypeHasAZero) {
  const Type type = Type::structure(
      {ScalarKind::f32, Type::string(), Type::nullable(Type::string()), Type::simd(ScalarKind::u8),
       Type::dictionary(Type::string(), Type::vector(ScalarKind::i8))},
      {"a", "b", "c", "d", "e"});
  const std::string zero = R"({a: 0, b: "", c: null, d: {0, 0, 0, 0}, e: []})";
  Operation([&](const Exprs&) { return zero_of(type); }).shows({}, zero);
  on_rows([&](const Exprs&) { return zero_of(type); }).shows({vector{1}}, "[" + zero + "]");
  on_rows([&](const Exprs& a) {
    return find_key(zero_of(type)[4], a[0]);
  }).shows({vector<std::string>{""}}, "[-1]");
}

TEST(Coercion, AddsNullsAndNamesAtAnyDepth) {
  const Type maybe = Type::nullable(ScalarKind::i32);
  const auto to = [](const Type& type) {
    return Operation([type](const Exprs& a) {
      const Expr coerced = coerce(a[0], type);
      EXPECT_EQ(coerced.type(), type);
      return coerced;
    });
  };
  const Type row = Type::structure({maybe, Type::vector(maybe)}, {"a", "b"});
  using Row = std::tuple<int, vector<int>>;
  to(Type::vector(Type::nullable(row)))
      .shows({vector<optional<Row>>{Row{1, {2}}, nullopt}}, "[{a: 1, b: [2]}, null]");
  to(Type::dictionary(ScalarKind::i32, maybe))
      .shows({parsed("result(merge(dictmerger[i32, i32, +], {1, 2}))")}, "[{1, 2}]");
}

TEST(Coercion, NeverReinterprets) {
  const Type pair = Type::structure({ScalarKind::i32, ScalarKind::boolean});
  const Type named = Type::structure(pair.fields(), {"a", "b"});
  EXPECT_EQ(common_type(pair, Type::nullable(ScalarKind::i32)), nullopt);
  EXPECT_EQ(common_type(named, Type::structure(pair.fields(), {"b", "a"})), nullopt);
  EXPECT_EQ(coerce(variable("x", named), pair).type(), named);
  EXPECT_EQ(coerce(variable("x", Type::nullable(pair)), pair).type(), Type::nullable(pair));
}

}  // namespace
}  // namespace spotweld::testing

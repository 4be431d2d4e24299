#include "ir/ops/scalar/combiners.h"

#include <algorithm>

#include "ir/core/combiner.h"
#include "ir/interpreter/combine.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/sequence/aggregates.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using namespace ir::ops;
using std::vector;

TEST(Combiners, SkipNullsFieldByField) {
  const Operation totals([](const Exprs& a) {
    return let("rows", a[0], [](const Expr& rows) {
      return tuple({reduce(rows, BinaryOp::add), reduce(rows, BinaryOp::multiply),
                    reduce(rows, BinaryOp::min), reduce(rows, BinaryOp::max)});
    });
  });
  using Rows = vector<std::tuple<Masked<double>, int>>;
  Rows rows(37, {{kNan, false}, 1});
  totals.shows({Rows()}, "{{null, 0}, {null, 1}, {null, 2147483647}, {null, -2147483648}}");
  totals.shows({rows}, "{{null, 37}, {null, 1}, {null, 1}, {null, 1}}");
  rows[3] = {{-2, true}, 1};
  rows[36] = {{-3, true}, 2};
  totals.shows({rows}, "{{-5, 38}, {6, 2}, {-3, 1}, {-2, 2}}");
}

TEST(Combiners, SkipNullsInScansAndDictionaries) {
  const vector<Masked<int>> values = {{9, false}, {1, true}, {9, false}, {2, true}};
  Operation([](const Exprs& a) { return scan(a[0], BinaryOp::add); }).shows({values}, "[null, 1, 1, 3]");
  Operation([](const Exprs& a) {
    return reduce_by_key(zip(a), BinaryOp::max);
  }).shows({vector{5, 6, 6, 6}, values}, "[{5, null}, {6, 2}]");
  Operation([](const Exprs& a) { return count(a[0]); }).shows({values}, "2");
  Operation([](const Exprs& a) { return count(a[0]); }).shows({vector{0, 0, 0}}, "3");
}

Operation extremes() {
  return Operation([](const Exprs& a) {
    return let("v", a[0], [](const Expr& v) { return tuple({argmin(v), argmax(v)}); });
  });
}

TEST(Combiners, TheFirstExtremeWinsAtEveryLength) {
  vector<int> values;
  extremes().shows({values}, "{-1, -1}");
  for (int i = 0; i < 40; ++i) {
    values.push_back((i * 7 % 5 - 2) * (i / 9));
    const std::int64_t least = std::ranges::min_element(values) - values.begin();
    const std::int64_t most = std::ranges::max_element(values) - values.begin();
    extremes().gives({values}, std::tuple(least, most));
  }
  extremes().shows({vector(20, std::numeric_limits<int>::max())}, "{0, 0}");
}

TEST(Combiners, TheFirstNanIsTheExtremeAndNullsAreNot) {
  using Column = vector<Masked<double>>;
  extremes().shows({Column{{1, true}, {kNan, false}, {kNan, true}, {-kInfinity, true}, {kNan, true}}},
                   "{2, 2}");
  extremes().shows({Column{{0, false}, {kInfinity, true}}}, "{1, 1}");
  extremes().shows({Column{{0.0, true}, {-0.0, true}}}, "{0, 0}");
  extremes().shows({Column{{0, false}}}, "{-1, -1}");
  extremes().refuses({vector<std::string>()}, "vec[str], but must hold scalars");
}

TEST(Combiners, ArgminObeysTheLaws) {
  using Pair = std::tuple<Masked<double>, std::int64_t>;
  vector<Value> values;
  for (const Masked<double> x :
       {Masked{kNan, true}, {kInfinity, true}, {0.0, true}, {-0.0, true}, {-1.0, false}}) {
    for (const std::int64_t position : {-1, 0, 3}) values.push_back(Datum(Pair{x, position}).value);
  }
  const Type type = Datum(Pair()).type;
  const BuilderType builder{BuilderKind::reduce, type, *find_combiner("argmin", type)};
  for (const Value& x : values) {
    EXPECT_EQ(show(combine(builder, identity(builder), x), type), show(x, type));
    for (const Value& y : values) {
      const Value both = combine(builder, x, y);
      EXPECT_EQ(show(combine(builder, y, x), type), show(both, type));
      for (const Value& z : values)
        EXPECT_EQ(show(combine(builder, x, combine(builder, y, z)), type),
                  show(combine(builder, both, z), type));
    }
  }
}

TEST(Combiners, AreFoundByName) {
  EXPECT_EQ(find_combiner("min", ScalarKind::i32), Combiner(BinaryOp::min));
  EXPECT_EQ(to_text(*find_combiner("*", Type::nullable(ScalarKind::i32))), "*");
  EXPECT_FALSE(find_combiner("-", ScalarKind::i32));
  EXPECT_THAT([] { find_combiner("argmax", ScalarKind::i32); },
              fails_with(ErrorCode::type_mismatch, "argmax: combines pairs"));
}

TEST(Combiners, ACustomOneKeepsItsOrder) {
  const Combiner last_nonzero = custom_combiner(
      literal(0), [](const Expr& earlier, const Expr& later) { return if_else(later == 0, earlier, later); },
      false);
  vector<int> values;
  vector<int> filled;
  for (int i = 0; i < 50; ++i) {
    values.push_back(i % 7 == 0 ? 50 - i : 0);
    filled.push_back(50 - i / 7 * 7);
  }
  Operation([&](const Exprs& a) { return scan(a[0], last_nonzero); }).gives({values}, filled);
  Operation([&](const Exprs& a) { return reduce(a[0], last_nonzero); }).gives({values}, 1);
}

}  // namespace
}  // namespace spotweld::testing

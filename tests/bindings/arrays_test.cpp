#include <cmath>
#include <numeric>

#include "tests/support/contexts.h"

namespace {
struct Order {
  double id;
  double price;
  double quantity;
};
}  // namespace

BOOST_HANA_ADAPT_STRUCT(Order, quantity, price);

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

SPOTWELD_ON_EVERY_BACKEND(Arrays);

struct Sale {
  BOOST_HANA_DEFINE_STRUCT(Sale, (std::int8_t, shop), (double, price), (double, weight));
};

TEST_P(Arrays, EveryTailOfAVectorLoopIsRight) {
  std::vector<int> lengths(131);
  std::iota(lengths.begin(), lengths.end(), 0);
  lengths.push_back(16385);
  for (const int length : lengths) {
    const auto a = random_integers(length, -99, 99, 1);
    const auto b = random_integers(length, -99, 99, 2);
    std::vector<std::int64_t> sums;
    std::vector<std::int64_t> positive;
    std::ranges::transform(a, b, std::back_inserter(sums), std::plus());
    std::ranges::copy_if(a, std::back_inserter(positive), [](auto x) { return x > 0; });
    const auto [added, kept, total] =
        context().evaluate(view(a) + view(b), filter(view(a), [](auto x) { return x > 0; }), sum(view(a)));
    ASSERT_TRUE(std::ranges::equal(added, sums)) << length;
    ASSERT_TRUE(std::ranges::equal(kept, positive)) << length;
    ASSERT_EQ(total, std::accumulate(a.begin(), a.end(), std::int64_t{0})) << length;
  }
}

TEST_P(Arrays, InputsThatLookAlikeStayApart) {
  std::vector<int> a(10'000);
  const std::vector<int> b(10'000);
  a[5000] = 1;
  EXPECT_EQ(run(sum(view(a) - view(b))), 1);
  EXPECT_EQ(run(sum(view(a.data() + 5000, 2, 0)) - sum(view(a.data() + 5000, 2, 1))), 1);
}

TEST_P(Arrays, AreReadAtEvaluationAndScalarsWhenBuilt) {
  std::vector<int> values = {1, 2};
  int factor = 10;
  const auto total = sum(view(values) * factor);
  values[0] = 5;
  factor = 0;
  EXPECT_EQ(run(total), 70);
}

TEST_P(Arrays, ChunksAndStridesAreReadInPlace) {
  const std::vector<std::vector<int>> chunks = {{1, 2, 3}, {}, {4}, {5, 6}};
  const std::vector<int> plain = {60, 50, 40, 30, 20, 10};
  const auto chunked = concat(view_chunks(chunks), view(plain.data(), 2, 3));
  const auto backward = concat(view(&plain.back(), 6, -1), array<int>({0, 0}));
  EXPECT_THAT(run(chunked + backward), ElementsAre(11, 22, 33, 44, 55, 66, 60, 30));
  EXPECT_THAT(run(gather(chunked, array<std::uint8_t>({7, 3, 0}))), ElementsAre(30, 4, 1));
  EXPECT_THAT(run(scan(slice(chunked, 2, 3))), ElementsAre(3, 7, 12));
}

TEST(View, RefusesANegativeLengthAndANullPointer) {
  const auto check = []<class T>(const T& element) {
    EXPECT_THAT([&] { static_cast<void>(view(&element, -1)); },
                fails_with(ErrorCode::invalid_value, "cannot read -1 elements"));
    EXPECT_THAT([] { static_cast<void>(view(static_cast<const T*>(nullptr), 2)); },
                fails_with(ErrorCode::invalid_value, "cannot read 2 elements"));
  };
  check(1);
  check(std::string("text"));
  check(std::optional(1));
  check(Order{});
}

TEST(ToArrow, RefusesANullStream) {
  EXPECT_THAT([] { to_arrow(Value(1), static_cast<ArrowArrayStream*>(nullptr)); },
              fails_with(ErrorCode::invalid_value, "the stream is a null pointer"));
}

TEST_P(Arrays, UnalignedMemoryIsReadInPlace) {
  const std::array<double, 2> numbers = {1.5, 2.25};
  std::array<std::byte, 1 + sizeof numbers> bytes{};
  std::memcpy(&bytes[1], numbers.data(), sizeof numbers);
  EXPECT_EQ(run(sum(AnyLazy(Value::view(ScalarKind::f64, &bytes[1], 2, 8)))).as<double>(), 3.75);
}

TEST_P(Arrays, StructsAreColumns) {
  const std::vector<Sale> sales = {{1, 10, 3}, {2, 20, 2}, {1, 5, 1}};
  const auto all = view(sales);
  EXPECT_EQ(run(sum(all[&Sale::price] * all[&Sale::weight])), 75);
  const Vec<Sale> light = run(sort_by(filter(all, [](auto sale) { return sale[&Sale::weight] < 3; }),
                                      [](auto, auto price, auto) { return price; }));
  EXPECT_THAT(light, ElementsAre(FieldsAre(1, 5, 1), FieldsAre(2, 20, 2)));
  EXPECT_THAT(run(reduce_by_key(all[&Sale::shop], all[&Sale::price])),
              ElementsAre(FieldsAre(1, 15), FieldsAre(2, 20)));
}

TEST_P(Arrays, AnAdaptedStructKeepsItsMembersApart) {
  EXPECT_THAT(run(array<Order>({{7, 10, 3}})), ElementsAre(FieldsAre(0, 10, 3)));
}

TEST_P(Arrays, AResultOwnsItsMemory) {
  auto values = std::make_unique<std::vector<int>>(std::vector{1, 2, 3});
  const Vec<int> result = Context(context().options()).evaluate(view(*values));
  EXPECT_NE(result.data(), values->data());
  values.reset();
  EXPECT_THAT(result, ElementsAre(1, 2, 3));
}

TEST_P(Arrays, Reductions) {
  const auto x = array<float>({2, -1, 4, 0});
  EXPECT_THAT(run(sum(x), product(x + 2), min(x), max(x), mean(x), count(x > 0), any(x < 0), all(x), size(x)),
              FieldsAre(5, 48, -1, 4, 1.25, 2, true, false, 4));
  EXPECT_TRUE(std::isnan(run(mean(array<int>({})))));
}

TEST_P(Arrays, Grouping) {
  const auto keys = array<int>({2, 0, 2, 1});
  EXPECT_THAT(run(partition(keys, iota(4), 4)),
              ElementsAre(ElementsAre(1), ElementsAre(3), ElementsAre(0, 2), IsEmpty()));
  EXPECT_THAT(run(reduce_by_index(array<int>({9, 0, 0}), keys, keys + 1, Combiner::max)),
              ElementsAre(9, 2, 3));
  EXPECT_THAT(run(flatten(map(keys, [](auto n) { return iota(n); }))), ElementsAre(0, 1, 0, 1, 0));
  EXPECT_THAT(run(enumerate(filter(keys, [](auto k) { return k < 2; }))),
              ElementsAre(FieldsAre(0, 0), FieldsAre(1, 1)));
  EXPECT_THAT(run(concat(keys * 2, keys)), ElementsAre(4, 0, 4, 2, 2, 0, 2, 1));
}

TEST_P(Arrays, SortPutsNansLast) {
  const Vec<double> sorted = run(sort(array<double>({2, NAN, -1, 7})));
  EXPECT_THAT(sorted, ElementsAre(-1, 2, 7, ::testing::IsNan()));
}

TEST_P(Arrays, OperandsArePromoted) {
  const auto bytes = array<std::uint8_t>({200});
  static_assert(std::same_as<decltype(bytes + 1), Array<std::uint8_t>>);
  static_assert(std::same_as<decltype(array<float>({}) * 1.2), Array<float>>);
  EXPECT_THAT(
      run(bytes + 100, bytes * 0.5, bytes + array<std::int8_t>({-1}), sqrt(bytes - 196),
          if_else(bytes > 9, bytes, 0.5)),
      FieldsAre(ElementsAre(44), ElementsAre(100.0), ElementsAre(199), ElementsAre(2.0), ElementsAre(200.0)));
  EXPECT_THAT(run(bytes < 300 && bytes > -1), ElementsAre(true));
  EXPECT_THAT([&] { return bytes + 300; }, fails_with(ErrorCode::invalid_value, "300 does not fit u8"));
  EXPECT_THAT([&] { return array<std::uint64_t>({}) + -1; },
              fails_with(ErrorCode::invalid_value, "-1 does not fit u64"));
}

TEST_P(Arrays, LambdasShortCircuit) {
  const auto x = array<int>({4, 0, -2});
  const auto zero = lazy(0);
  EXPECT_THAT(run(filter(x, [](auto e) { return e != 0 && 8 / e > 0; })), ElementsAre(4));
  EXPECT_THAT(run(map(x, [&](auto e) { return if_else(zero != 0, e + 8 / zero, e); })),
              ElementsAre(4, 0, -2));
  EXPECT_THAT(run(map(x,
                      [](auto e) {
                        const auto shared = 8 / e;
                        return if_else(e > 0, shared, 0) + if_else(e < 0, shared, 0);
                      })),
              ElementsAre(2, 0, -4));
  EXPECT_THAT(run(map(x, [&](auto e) { return if_else(zero != 0, e + sum(x / zero), e); })),
              ElementsAre(4, 0, -2));
  EXPECT_THAT(run(map(x, [&](auto e) { return if_else(e > 9, sum(gather(x, array<int>({99}))), e); })),
              ElementsAre(4, 0, -2));
  EXPECT_EQ(run(if_else(zero > 0, sum(gather(x, array<int>({99}))), -1)), -1);
}

TEST_P(Arrays, AGuardHoldsWhenALaterLambdaReadsItsValue) {
  const Array<Vec<int>> rows(AnyLazy(Value::vector(Type::vector(ScalarKind::i32), {})));
  const auto first_size = if_else(size(rows) > 0, size(gather(rows, 0)), -1);
  EXPECT_THAT(run(map(iota(2), [&](auto i) { return i + first_size; })), ElementsAre(-1, 0));
}

TEST_P(Arrays, IterateTakesTheStatesFields) {
  const auto [steps, last] = run(iterate(
      std::tuple(0, 100.0), [](auto n, auto x) { return std::pair(std::tuple(n + 1, x / 2), x > 10); }));
  EXPECT_EQ(steps, 5);
  EXPECT_EQ(last, 3.125);
}

TEST_P(Arrays, AnErrorNamesTheLowestPosition) {
  std::vector<int> indices(GetParam() == 0 ? 200 : 200'000);
  indices[indices.size() / 2 + 1] = 7;
  indices[indices.size() / 2 + 3] = -1;
  indices.back() = 9;
  try {
    context().evaluate(gather(array<int>({1}), view(indices)));
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.position(), indices.size() / 2 + 1);
    EXPECT_EQ(error.operation(), "gather");
    EXPECT_THAT(error.what(), ::testing::HasSubstr(" is 7, but the vector has length 1"));
  }
}

TEST_P(Arrays, MathsIsWithinTwoUlpsAndTheSameInEveryLane) {
  const auto expect_close = [](const auto& function, auto reference) {
    std::vector<double> inputs(37, 0.625);
    for (std::size_t i = 0; i < inputs.size(); i += 2) inputs[i] = 0.01 + static_cast<double>(i) / 40;
    const auto [wide, narrow, alone] = context().evaluate(
        function(view(inputs)), function(cast<float>(view(inputs))), function(lazy(0.625)));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      EXPECT_NEAR(wide[i], reference(inputs[i]), std::abs(wide[i]) * 0x1p-51);
      EXPECT_NEAR(narrow[i], reference(static_cast<float>(inputs[i])), std::abs(narrow[i]) * 0x1p-22);
    }
    EXPECT_EQ(wide[1], alone);
    EXPECT_EQ(wide[35], alone);
  };
#define EXPECT_FUNCTION(name) \
  expect_close([](const auto& x) { return name(x); }, [](double x) { return std::name(x); })
  EXPECT_FUNCTION(exp);
  EXPECT_FUNCTION(expm1);
  EXPECT_FUNCTION(log);
  EXPECT_FUNCTION(log1p);
  EXPECT_FUNCTION(log2);
  EXPECT_FUNCTION(log10);
  EXPECT_FUNCTION(sin);
  EXPECT_FUNCTION(cos);
  EXPECT_FUNCTION(tan);
  EXPECT_FUNCTION(asin);
  EXPECT_FUNCTION(acos);
  EXPECT_FUNCTION(atan);
  EXPECT_FUNCTION(sinh);
  EXPECT_FUNCTION(cosh);
  EXPECT_FUNCTION(tanh);
  EXPECT_FUNCTION(erf);
#undef EXPECT_FUNCTION
  expect_close([](const auto& x) { return pow(x, 2.5); }, [](double x) { return std::pow(x, 2.5); });
}

TEST_P(Arrays, UntypedValuesTakeTheSameOperations) {
  const AnyLazy x = array<int>({3, -4, 5});
  const AnyLazy total = sum(
      map(filter(zip(x, x * 0.5), [](auto a, auto) { return a > 0; }), [](auto a, auto b) { return a + b; }));
  EXPECT_EQ(run(total).as<double>(), 12);
  EXPECT_THAT([&] { x & 1.5; }, fails_with(ErrorCode::type_mismatch, "does not take f64"));
  EXPECT_THAT([&] { map(x, [](auto a, auto) { return a; }); },
              fails_with(ErrorCode::type_mismatch, "takes 2 values"));
  EXPECT_THAT([&] { static_cast<void>(Array<float>(x)); }, fails_with(ErrorCode::type_mismatch, "vec[i32]"));
}

TEST_P(Arrays, AnIndexIntoOneRepeatedValueIsChecked) {
  const double value = 1.5;
  const AnyLazy repeated(Value::view(ScalarKind::f64, &value, 3, 0));
  const auto total_at = [&](std::vector<std::int64_t> indices) {
    return apply_text("|v: vec[f64], at: vec[i64]| sum(map(at, |i| lookup(v, i)))",
                      {repeated, array(std::move(indices))});
  };
  EXPECT_EQ(run(total_at({2, 0})).as<double>(), 3);
  expect_error(total_at({2, 3}), ErrorCode::out_of_range, "index 3");
}

}  // namespace
}  // namespace spotweld::testing

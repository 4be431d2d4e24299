#include "ir/ops/scalar/checked.h"

#include <cmath>

#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using namespace ir::ops;
using std::optional;
using std::vector;
using Limits = std::numeric_limits<std::int64_t>;

// The powers of two near the type's ends and its square root, and their neighbours.
template <class T>
vector<T> edges() {
  vector<T> values = {static_cast<T>(3'037'000'499), static_cast<T>(3'037'000'500)};
  constexpr unsigned kBits = 8 * sizeof(T);
  for (const unsigned shift : {0U, kBits / 2 - 1, kBits / 2, kBits - 2, kBits - 1}) {
    const std::uint64_t power = std::uint64_t{1} << shift;
    for (const std::uint64_t value : {power - 1, power, power + 1}) {
      values.push_back(static_cast<T>(value));
      values.push_back(static_cast<T>(-value));
    }
  }
  return values;
}

template <class T>
void expect_as_builtins(const vector<T>& values) {
  const auto build = [](const Exprs& a) {
    Exprs results = {checked_negate(a[0], OnOverflow::null)};
    for (const BinaryOp op : {BinaryOp::add, BinaryOp::subtract, BinaryOp::multiply, BinaryOp::divide})
      results.push_back(checked_binary(op, a[0], a[1], OnOverflow::null));
    return tuple(results);
  };
  expect_on_pairs(values, values, build, [](T x, T y) {
    __extension__ using Wide = __int128;
    std::tuple<Masked<T>, Masked<T>, Masked<T>, Masked<T>, Masked<T>> results;
    auto& [negated, sum, difference, product, quotient] = results;
    negated.is_valid = !__builtin_sub_overflow(0, x, &negated.payload);
    sum.is_valid = !__builtin_add_overflow(x, y, &sum.payload);
    difference.is_valid = !__builtin_sub_overflow(x, y, &difference.payload);
    product.is_valid = !__builtin_mul_overflow(x, y, &product.payload);
    quotient.is_valid = y != 0 && !__builtin_add_overflow(Wide{x} / y, 0, &quotient.payload);
    return results;
  });
}

TEST(Checked, ArithmeticAgreesWithTheCompilersOnEveryPairOfBytes) {
  vector<std::int8_t> bytes;
  for (int i = -128; i < 128; ++i) bytes.push_back(static_cast<std::int8_t>(i));
  expect_as_builtins(bytes);
}

TEST(Checked, ArithmeticAgreesWithTheCompilersAtTheEdges) {
  expect_as_builtins(edges<std::uint8_t>());
  expect_as_builtins(edges<std::int32_t>());
  expect_as_builtins(edges<std::uint32_t>());
  expect_as_builtins(edges<std::int64_t>());
  expect_as_builtins(edges<std::uint64_t>());
}

template <class To, class From>
Masked<To> exactly(From x) {
  Masked<To> result{};
  if constexpr (std::is_integral_v<From>) {
    result.is_valid = !__builtin_add_overflow(x, 0, &result.payload);
  } else {
    const long double whole = std::trunc(x);
    result.is_valid = whole >= std::numeric_limits<To>::min() && whole <= std::numeric_limits<To>::max();
    if (result.is_valid) result.payload = static_cast<To>(whole);
  }
  return result;
}

template <class From, class... To>
void expect_casts_to(const vector<From>& values) {
  vector<std::tuple<Masked<To>...>> expected;
  for (const From x : values) expected.emplace_back(exactly<To>(x)...);
  on_rows([](const Exprs& a) {
    return tuple({checked_cast(kind_of<To>, a[0], OnOverflow::null)...});
  }).gives({values}, expected);
}

template <class From>
void expect_casts(const vector<From>& values) {
  expect_casts_to<From, std::int8_t, std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>(
      values);
}

template <class T>
vector<T> float_edges() {
  vector<T> values = {T(kNan), T(kInfinity), T(-kInfinity), T(-0.5), T(-128.5), T(-129), T(-2147483648.5)};
  for (const int exponent : {0, 7, 8, 31, 32, 63, 64}) {
    for (const T power : {std::ldexp(T(1), exponent), std::ldexp(T(-1), exponent)})
      values.insert(values.end(), {std::nextafter(power, T(0)), power, std::nextafter(power, 2 * power)});
  }
  return values;
}

TEST(Checked, CastsKeepTheValueOrGiveNull) {
  expect_casts(edges<std::int8_t>());
  expect_casts(edges<std::int64_t>());
  expect_casts(edges<std::uint64_t>());
  expect_casts(float_edges<float>());
  expect_casts(float_edges<double>());
  on_rows([](const Exprs& a) {
    return checked_cast(ScalarKind::f32, a[0], OnOverflow::null);
  }).shows({vector{0.5, -1e39, kInfinity, kNan}}, "[0.5, null, inf, nan]");
}

TEST(Checked, FailuresNameTheOperands) {
  const auto with = [](BinaryOp op) {
    return on_rows([op](const Exprs& a) { return checked_binary(op, a[0], a[1], OnOverflow::fail); });
  };
  constexpr int kLeast = std::numeric_limits<int>::min();
  const vector<Masked<int>> left = {{kLeast, false}, {6, true}, {kLeast, true}};
  with(BinaryOp::add).shows({left, vector{-1, 2, 1}}, "[null, 8, -2147483647]");
  with(BinaryOp::add)
      .fails({left, vector{-1, -1, -1}}, ErrorCode::overflow,
             "checked add: -2147483648 + -1 does not fit i32 (at element 2)");
  with(BinaryOp::divide).fails({left, vector{0, -1, -1}}, ErrorCode::overflow, "-2147483648 / -1");
  with(BinaryOp::divide).fails({left, vector{0, 0, 1}}, ErrorCode::division_by_zero, "element 1");
  with(BinaryOp::add)
      .refuses({vector{1.0}, vector{1.0}}, "checked add: an operand must be an integer, not f64");
  with(BinaryOp::add).refuses({vector{1}, vector{1U}}, "the operands are i32 and u32");
  Operation([](const Exprs& a) {
    return checked_negate(a[0], OnOverflow::fail);
  }).fails({1U}, ErrorCode::overflow, "-(1) does not fit u32");
  Operation([](const Exprs& a) {
    return checked_cast(ScalarKind::u8, a[0], OnOverflow::fail);
  }).fails({256.5}, ErrorCode::overflow, "256.5 does not fit u8");
}

TEST(Checked, OnlyTheWholeSumMustFit) {
  const Operation sum([](const Exprs& a) { return checked_sum(a[0], OnOverflow::null); });
  vector<std::int64_t> swings(100, Limits::max());
  swings.insert(swings.end(), 99, -Limits::max());
  sum.gives({swings}, optional(Limits::max()));
  swings.push_back(1);
  sum.shows({swings}, "null");
  sum.shows({vector<std::int64_t>(4, Limits::min())}, "null");
  sum.gives({vector<std::int64_t>{Limits::min(), -1, 1}}, optional(Limits::min()));
  sum.shows({vector<std::int64_t>()}, "0");
  sum.shows({vector{~std::uint64_t{1}, std::uint64_t{1}}}, "18446744073709551615");
  sum.shows({vector{~std::uint64_t{1}, std::uint64_t{2}}}, "null");

  const Operation strict([](const Exprs& a) { return checked_sum(a[0], OnOverflow::fail); });
  using Column = vector<Masked<std::int8_t>>;
  strict.shows({Column{{-100, true}, {-100, false}, {-28, true}}}, "-128");
  strict.shows({Column{{100, false}, {100, false}}}, "null");
  strict.fails({Column{{100, true}, {28, true}}}, ErrorCode::overflow,
               "checked sum: the sum does not fit i8");
}

}  // namespace
}  // namespace spotweld::testing

#include <array>

#include <fmt/format.h>

#include "tests/ir/text/refusal.h"

namespace spotweld::testing {
namespace {

constexpr const char* kTen = "[0, 10, 20, 30, 40, 50, 60, 70, 80, 90]";

// A loop that shows the index and the element of each step.
std::string steps(const std::string& parameters, const std::string& input) {
  return fmt::format("|{}| result(for({}, appender, |b, i, x| merge(b, {{i, x}})))", parameters, input);
}

TEST(Iterators, TheIndexCountsSteps) {
  expect_outcome(steps("v: vec[i32]", "iter(v, 3L, 9L, 3L)"), {kTen}, "[{0, 30}, {1, 60}]");
  expect_outcome(steps("v: vec[i32]", "iter(v, 8L, 10L, 1L)"), {kTen}, "[{0, 80}, {1, 90}]");
  expect_outcome(steps("v: vec[i32]", "iter(v)"), {"[7]"}, "[{0, 7}]");
  expect_outcome(steps("v: vec[i32]", "fringeiter(v)"), {kTen}, "[{0, 80}, {1, 90}]");
  expect_outcome("|v: vec[i32]| result(for(simditer(v), appender, |b, i, x: simd[i32]| merge(b, i)))", {kTen},
                 "[0, 1]");
}

TEST(Iterators, IterStaysInsideItsVector) {
  const std::string program = "|v: vec[i32], s: {i64, i64, i64}| map(iter(v, s.$0, s.$1, s.$2), |x| x)";
  expect_outcome(program, {kTen, "{9L, -1L, -4L}"}, "[90, 50, 10]");
  expect_outcome(program, {kTen, "{0L, 10L, 4L}"}, "[0, 40, 80]");
  expect_outcome(program, {kTen, "{10L, 10L, 1L}"}, "[]");
  expect_outcome(program, {kTen, "{1L, 2L, 9223372036854775807L}"}, "[10]");
  for (const auto& [start, end, stride] : std::vector<std::array<int, 3>>{
           {0, 11, 1}, {-1, 3, 1}, {4, 3, 1}, {0, 0, 0}, {10, 0, -1}, {3, -2, -1}, {3, 4, -1}}) {
    expect_outcome(program, {kTen, fmt::format("{{{}L, {}L, {}L}}", start, end, stride)},
                   fmt::format("error: iter: cannot step from {} to {} by {} in a vector of length 10", start,
                               end, stride));
  }
  expect_refused("iter([1], 0, 1, 1)", "a bound is i32, but must be i64");
}

TEST(Iterators, AllZip) {
  expect_outcome(
      "|v: vec[i32]| map(zip(iter(v, 0L, 4L, 2L), fringeiter(v), rangeiter(5L, 7L, 1L), [true, false]), |x| "
      "x)",
      {kTen}, "[{0, 80, 5, true}, {20, 90, 6, false}]");
  expect_outcome("|v: vec[i32]| map(zip(simditer(v, 0L, 4L, 1L), simditer(v, 1L, 10L, 2L)), |x| x)", {kTen},
                 "[{0, 10}, {10, 30}, {20, 50}, {30, 70}]");
  expect_outcome("|v: vec[i32]| sum(zip(fringeiter(v, 1L, 10L, 2L)))", {kTen}, "90");
}

TEST(Iterators, SimdAndFringeCoverEachElementOnce) {
  const std::string program = R"(|v: vec[i32]|
    let most = for(simditer(v), appender, |b, i, x: simd[i32]| merge(b, x));
    result(for(fringeiter(v), most, |b, i, x| merge(b, x))))";
  std::string elements;
  for (int size = 0; size < 10; ++size) {
    expect_outcome(program, {"[" + elements + "]: vec[i32]"}, "[" + elements + "]");
    elements += (size == 0 ? "" : ", ") + std::to_string(size);
  }
}

TEST(Iterators, NditerIsRefusedByName) {
  expect_refused("|v: vec[i32]| sum(nditer(v, 0L, 1L, 1L, [1L], [1L]))", "nditer is not supported");
}

TEST(Simd, MergingTakesEachLaneUnlessTheBuilderHoldsSimdValues) {
  expect_outcome(
      R"(|v: vec[i32]| result(for(simditer(v), {dictmerger[?, ?, +], appender[simd[i32]]}, |b, i, x|
                      {merge(b.$0, {i, x}), merge(b.$1, x)})))",
      {kTen}, "{[{0, 60}, {1, 220}], [{0, 10, 20, 30}, {40, 50, 60, 70}]}");
}

TEST(Simd, LookupReadsALane) {
  const std::string program = "|v: vec[i32], lane: i64| map(simditer(v), |x| lookup(x, lane))";
  expect_outcome(program, {kTen, "2L"}, "[20, 60]");
  expect_outcome("|lane: i64| lookup(broadcast(1), lane)", {"4L"},
                 "error: lookup: index 4 is outside a vector of length 4");
  expect_refused("broadcast([1])", "must be a scalar");
  expect_refused("simditer([{1}])", "must hold scalars");
}

}  // namespace
}  // namespace spotweld::testing

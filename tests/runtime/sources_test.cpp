#include "tests/support/sources.h"

#include <numeric>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using Numbers = std::vector<std::int64_t>;
using LazyColumn = Array<std::int64_t>;
using Job = std::function<AnyLazy(const LazyColumn&, const LazyColumn&)>;

// Rows of uneven lengths: some empty, and one longer than many blocks.
Numbers ragged_offsets(std::int64_t length) {
  Numbers offsets = random_integers(length / 20, length / 3, length, 3);
  offsets.insert(offsets.end(), {2, 2, 2, 9, length - 1, length - 1});
  std::ranges::sort(offsets);
  return offsets;
}

std::vector<Job> jobs(std::int64_t length) {
  const auto rows = [offsets = own(ragged_offsets(length))](const auto& values) {
    return segments(offsets, values);
  };
  const auto picks = own(Numbers{7, 3, 0, 7, length / 20 + 4, 1});
  return {
      [](const LazyColumn& a, const LazyColumn&) { return a; },
      [](const LazyColumn& a, const LazyColumn& b) { return sum(a * b); },
      [](const LazyColumn& a, const LazyColumn& b) { return a - b; },
      [](const LazyColumn& a, const LazyColumn&) {
        return tuple(argmin(a), size(a), scan(a, Combiner::add));
      },
      [](const LazyColumn& a, const LazyColumn& b) {
        return filter(zip(a, b), [](auto x, auto y) { return x < y; });
      },
      [=](const LazyColumn& a, const LazyColumn&) { return slice(a, 5, length - 9) + slice(a, 9, length); },
      [](const LazyColumn& a, const LazyColumn& b) { return concat(slice(a, 3, 700), b) * 2; },
      [](const LazyColumn& a, const LazyColumn& b) { return reduce_by_key(a, b, Combiner::add); },
      [](const LazyColumn& a, const LazyColumn& b) { return scatter_csr(a, b, a + b, {100, 100}); },
      [](const LazyColumn& a, const LazyColumn&) { return sort(a); },
      [](const LazyColumn& a, const LazyColumn& b) { return gather(a, b); },
      [=](const LazyColumn& a, const LazyColumn& b) { return gather(zip(a, b), picks); },
      [=](const LazyColumn& a, const LazyColumn&) { return rows(a); },
      [=](const LazyColumn& a, const LazyColumn&) { return slice(rows(a), 4, 11); },
      [=](const LazyColumn& a, const LazyColumn& b) { return gather(rows(zip(a, b)), picks); },
      [=](const LazyColumn& a, const LazyColumn& b) {
        return map(rows(zip(a, b)),
                   [](auto row) { return sum(map(row, [](auto x, auto y) { return x * y; })); });
      },
      [=](const LazyColumn& a, const LazyColumn&) {
        return map(rows(a), [](auto row) { return filter(row, [](auto x) { return x > 50; }); });
      },
  };
}

SPOTWELD_ON_EVERY_BACKEND(Sources);

TEST_P(Sources, GiveWhatMemoryDoes) {
  const Numbers left = random_integers(1500, 0, 100, 1);
  const Numbers right = random_integers(1500, 0, 100, 2);
  Reading reading;
  for (int number = 0; const Job& job : jobs(1500)) {
    EXPECT_EQ(
        bytes_of(context().evaluate(job(stored(left, {70, 9}, reading), stored(right, {128, 9}, reading)))),
        bytes_of(context().evaluate(job(view(left), view(right)))))
        << "job " << number++;
  }
}

TEST_P(Sources, AnErrorNamesItsTruePosition) {
  Numbers divisors(900, 1);
  divisors[17] = divisors[800] = 0;
  Reading reading;
  const LazyColumn values = stored(divisors, {300, 10}, reading);
  expect_error(sum(6 / values), ErrorCode::division_by_zero, "element 17");
  expect_error(gather(values, array<int>({1, 900})), ErrorCode::out_of_range,
               "entry 1 is 900, but the vector has length 900");
  expect_error(sum(stored(divisors, {.damaged = 450}, reading)), ErrorCode::io, "a block is damaged");
}

TEST(ManyBlocks, FeedLoopsOfManyTasksAndPieces) {
  const Numbers left = random_integers(400'000, 0, 100, 1);
  const Numbers right = random_integers(400'000, 0, 100, 2);
  const Context context({.threads = 3});
  Reading reading;
  for (int number = 0; const Job& job : jobs(400'000)) {
    const std::string expected = bytes_of(context.evaluate(job(view(left), view(right))));
    for (const std::int64_t block : {7, 5000, 17'001, 150'000}) {
      EXPECT_TRUE(bytes_of(context.evaluate(
                      job(stored(left, {block}, reading), stored(right, {3001}, reading)))) == expected)
          << "job " << number << ", blocks of " << block;
    }
    ++number;
  }
}

constexpr std::int64_t kLong = 2'000'000;
constexpr std::int64_t kBlock = 40'000;

class LongSource : public ::testing::Test {
 protected:
  static Numbers counting() {
    Numbers numbers(kLong);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  static constexpr std::int64_t kTotal = kLong * (kLong - 1) / 2;
  Reading reading_;
  LazyColumn values_ = stored(counting(), {kBlock}, reading_);
  // A quarter of the input.
  Context context_ = Context({.threads = 2, .memory_limit = 2 * kLong});
};

TEST_F(LongSource, AReductionReadsEachBlockOnceAndHoldsFew) {
  EXPECT_EQ(context_.evaluate(sum(values_ * 2), max(values_)), std::tuple(2 * kTotal, kLong - 1));
  EXPECT_EQ(reading_.blocks, kLong / kBlock);
  EXPECT_EQ(reading_.longest, kBlock);
  EXPECT_EQ(reading_.resolutions, 1);
}

TEST_F(LongSource, RowsThatCrossBlocksAreReadOnce) {
  const auto rows = segments(iota(kLong / 125 + 1) * 125 / 3 * 3, values_);
  EXPECT_EQ(context_.evaluate(sum(map(rows, [](auto row) { return size(row) + min(row) * 0; }))),
            kLong / 3 * 3);
  EXPECT_EQ(reading_.scalars, kLong / 3 * 3);
  EXPECT_LE(reading_.blocks, kLong / kBlock * 5 / 4);
}

TEST_F(LongSource, AWholeReadGoesStraightToTheResult) {
  EXPECT_EQ(Context({.memory_limit = 8 * kLong}).evaluate(values_)[kLong - 1], kLong - 1);
  EXPECT_EQ(reading_.longest, kLong);
}

TEST_F(LongSource, ASliceOrAGatherOpensOnlyItsBlocks) {
  EXPECT_EQ(context_.evaluate(sum(slice(values_, kBlock - 1, 2))), 2 * kBlock - 1);
  EXPECT_EQ(reading_.blocks.exchange(0), 2);
  EXPECT_THAT(context_.evaluate(gather(values_, array<int>({kLong - 1, 5, 3, kLong - 1}))),
              ::testing::ElementsAre(kLong - 1, 5, 3, kLong - 1));
  EXPECT_EQ(reading_.blocks.exchange(0), 2);
  const auto rows = gather(segments(iota(kLong / 50 + 1) * 50, values_), array<int>({30'000, 2, 0}));
  EXPECT_THAT(context_.evaluate(map(rows, [](auto row) { return max(row); })),
              ::testing::ElementsAre(1'500'049, 149, 49));
  EXPECT_EQ(reading_.blocks, 2);
}

TEST_F(LongSource, AGatherSharesItsDeferredInputsWithTheRestOfTheGraph) {
  EXPECT_EQ(context_.evaluate(sum(gather(values_, slice(values_, 3, 2))) + size(values_)), 7 + kLong);
  EXPECT_EQ(reading_.resolutions, 1);
}

TEST_F(LongSource, AGatherByAParameterIsAnOrdinaryOne) {
  const auto indices = parameter<Vec<int>>("indices");
  EXPECT_EQ(compile({indices}, {sum(gather(values_, indices))})(std::vector{4, 9})[0].as<std::int64_t>(), 13);
}

TEST_F(LongSource, ALoopThatIgnoresOrderTakesTheSourcesBest) {
  const LazyColumn tiled = stored(counting(), {kLong, kBlock}, reading_);
  EXPECT_EQ(context_.evaluate(sum(tiled + stored(counting(), {kLong, kBlock}, reading_))), 2 * kTotal);
  EXPECT_EQ(reading_.reordered.exchange(0), 2 * kLong);
  EXPECT_EQ(reading_.scalars, 0);

  // The position matters and no run of positions stays together, and then two orders differ.
  EXPECT_EQ(evaluate(argmax(tiled)), kLong - 1);
  EXPECT_EQ(evaluate(max(tiled - values_)), 0);
  EXPECT_EQ(evaluate(reduce(
                tiled, associative(std::int64_t{0}, [](auto a, auto b) { return if_else(b != 0, b, a); }))),
            kLong - 1);
  EXPECT_EQ(reading_.reordered, 0);
}

TEST_F(LongSource, WorkOnNeighboursReadsThroughAWindow) {
  constexpr std::int64_t kSide = 1000;
  const Numbers numbers = counting();
  const Slice all;
  const std::vector<std::function<Tensor<std::int64_t>(const Tensor<std::int64_t>&)>> jobs = {
      [&](const auto& x) { return x(all, Slice{.start = 1}) - x(all, Slice{.stop = -1}); },
      [&](const auto& x) { return reshape(x, {10, -1, kSide})(all, Slice{.step = -1}) + 1; },
      [&](const auto& x) { return x(all, 7) + x(all, 9); }};
  for (const auto& job : jobs) {
    reading_.scalars = reading_.longest = 0;
    const Vec<std::int64_t> found =
        Context({.threads = 2}).evaluate(job({values_, {kLong / kSide, kSide}}).elements());
    EXPECT_TRUE(std::ranges::equal(found, evaluate(job(view(numbers, {kLong / kSide, kSide}))).values));
    EXPECT_LT(reading_.scalars, 3 * kLong / 2);
    EXPECT_LT(reading_.longest, kLong / 2);
  }
}

TEST_F(LongSource, FloatsAddUpAlikeOnAnyThreads) {
  const auto total = sum(sqrt(cast<float>(values_)));
  EXPECT_EQ(Context({.threads = 1}).evaluate(total), Context({.threads = 5}).evaluate(total));
}

TEST_F(LongSource, IsTransformedInPartsUnderTheMemoryLimit) {
  const auto rows = segments(iota(kLong / 50 + 1) * 50, values_);
  const auto halves = map(rows, [](auto row) { return filter(row, [](auto x) { return x % 2 == 0; }); });
  const auto total_of = [&](const auto& array, std::int64_t part_length) {
    std::int64_t total = 0;
    for_each_part(
        AnyLazy(array), part_length,
        [&](const Value& part) {
          for (const std::int64_t x :
               (part.type().element().is_vector() ? part.elements() : part).as<Vec<std::int64_t>>())
            total += x;
        },
        Context({.threads = 1, .memory_limit = 3 * kLong}));
    return total;
  };
  EXPECT_EQ(total_of(values_, 1000), kTotal);
  EXPECT_EQ(total_of(values_ * 3, 30'000), 3 * kTotal);
  EXPECT_EQ(reading_.blocks, 2 * kLong / kBlock);
  EXPECT_EQ(total_of(filter(values_, [](auto x) { return x % 2 == 1; }), 999), kLong * kLong / 4);
  EXPECT_EQ(total_of(halves, 100), kTotal - kLong * kLong / 4);
}

}  // namespace
}  // namespace spotweld::testing

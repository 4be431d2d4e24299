// Sorts, dictionaries and vecmergers that are large enough to be split, against the standard library.

#include <algorithm>
#include <numeric>
#include <random>
#include <unordered_map>

#include <fmt/format.h>

#include "ir/data/leaves.h"
#include "tests/support/gpu.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using Numbers = std::vector<std::int64_t>;

Numbers drawn(std::int64_t count, std::int64_t distinct, std::int64_t step = 1) {
  std::mt19937_64 random(count + distinct);
  Numbers numbers(count);
  for (std::int64_t& number : numbers) number = static_cast<std::int64_t>(random() % distinct) * step;
  return numbers;
}

/// Runs a program from vec[i64] to vec[i64] on real threads at full size, on shuffled blocks at small sizes,
/// and on GPUs.
void expect_numbers(const std::string& text, const std::function<Numbers(std::int64_t)>& input,
                    const std::function<Numbers(const Numbers&)>& expected) {
  static runtime::Engine threaded({.threads = 3});
  static runtime::Engine shuffled({}, shuffling_executor(2));
  static runtime::Engine gpus({.device = Device::cuda, .gpu = test_gpu(kAllGpus)}, shuffling_executor(2));
  const ir::Lambda program = ir::parse(text);
  const auto expect_on = [&](runtime::Engine& engine, std::int64_t size) {
    const Numbers numbers = input(size);
    const ir::Value argument =
        ir::Vector(size == 0 ? ir::Chunk::empty(ScalarKind::i64)
                             : ir::Chunk::of(ir::own_column(ScalarKind::i64, numbers), size));
    const ir::Vector result = engine.run(engine.prepare(program), std::span(&argument, 1)).vector();
    const auto* first = reinterpret_cast<const std::int64_t*>(result.chunks()[0].column.data);
    EXPECT_TRUE(Numbers(first, first + result.length()) == expected(numbers))
        << size << " rows" << (&engine == &gpus ? " on GPUs: " : ": ") << text;
  };
  for (const std::int64_t size : {0, 1, 15, 16, 17, 100, 3000}) {
    expect_on(shuffled, size);
    expect_on(gpus, size);
  }
  expect_on(threaded, 400'000);
  if (has_real_gpu()) expect_on(gpus, 20'000);
}

Numbers positions(const Numbers& keys) {
  Numbers all(keys.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Numbers stable_order(const Numbers& keys) {
  Numbers order = positions(keys);
  std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return keys[i]; });
  return order;
}

/// The positions of each key, with the keys as first seen.
std::vector<Numbers> groups_of(const Numbers& keys) {
  std::unordered_map<std::int64_t, std::size_t> numbers;
  std::vector<Numbers> groups;
  for (const std::int64_t i : positions(keys)) {
    const auto [entry, is_new] = numbers.emplace(keys[i], groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

std::string sorting(const std::string& element, const std::string& key) {
  return "|xs: vec[i64]| map(sort(result(for(xs, appender, |b, i, x| merge(b, " + element +
         "))), |p, q| i32(" + key + ")), |p| p.$1)";
}

TEST(ParallelSort, IsStableWhateverTheKeys) {
  const std::string narrow = sorting("{x, i}", "p.$0 > q.$0");
  expect_numbers(narrow, [](std::int64_t n) { return drawn(n, 1'000'000); }, stable_order);
  expect_numbers(narrow, [](std::int64_t n) { return drawn(n, 3); }, stable_order);
  expect_numbers(narrow, [](std::int64_t n) { return Numbers(n, 5); }, stable_order);
  const auto few = [](std::int64_t n) { return drawn(n, 100); };
  expect_numbers(sorting("{x, i, x, x}", "p.$0 > q.$0"), few, stable_order);
  expect_numbers(sorting("{[x], i}", "lookup(p.$0, 0L) > lookup(q.$0, 0L)"), few, stable_order);
}

TEST(ParallelSort, LosesNothingIfTheComparisonIsNoOrder) {
  expect_numbers(
      "|xs: vec[i64]| sort(sort(xs, |p, q| i32(hash({p, q}) % u64(2))), |p, q| i32(p > q))",
      [](std::int64_t n) { return drawn(n, 1'000'000); },
      [](Numbers numbers) {
        std::ranges::sort(numbers);
        return numbers;
      });
}

TEST(ParallelSort, FailsAsOneTaskWould) {
  expect_outcome("sort(map(rangeiter(0L, 100L, 1L), |x| 50L - x), |p, q| i32(10L / p > 10L / q))", {},
                 "error: divide: an integer is divided by zero");
}

TEST(ParallelDictionary, ListsKeysAsFirstSeenAndFindsThem) {
  const auto expected = [](const Numbers& keys) {
    const std::vector<Numbers> groups = groups_of(keys);
    Numbers sums;
    for (const Numbers& group : groups)
      sums.push_back(std::accumulate(group.begin(), group.end(), std::int64_t{0}));
    Numbers found(keys.size());
    for (std::size_t number = 0; number < groups.size(); ++number) {
      for (const std::int64_t i : groups[number]) found[i] = static_cast<std::int64_t>(number);
    }
    sums.insert(sums.end(), found.begin(), found.end());
    return sums;
  };
  for (const std::string key : {"x", "{x, -x}", "[x, 1L]"}) {
    const std::string text = fmt::format(R"(|xs: vec[i64]|
        let d = result(for(xs, dictmerger[?, i64, +], |b, i, x| merge(b, {{{0}, i}})));
        flatten([map(tovec(d), |e| e.$1), map(xs, |x| find(d, {0}))]))",
                                         key);
    expect_numbers(text, [](std::int64_t n) { return drawn(n, 5); }, expected);
    expect_numbers(text, [](std::int64_t n) { return drawn(n, n); }, expected);
    expect_numbers(
        text, [](std::int64_t n) { return drawn(n, n / 20 + 1, std::int64_t{1} << 32); }, expected);
    expect_numbers(text, [](std::int64_t n) { return drawn(n, std::int64_t{1} << 60); }, expected);
  }
}

TEST(ParallelDictionary, TotalsAnyNumberOfKeysInLanesOrInTurn) {
  const auto expected = [](const Numbers& keys) {
    Numbers totals;
    for (const Numbers& group : groups_of(keys))
      totals.insert(totals.end(), {keys[group[0]], std::ssize(group), group.front(), group.back()});
    return totals;
  };
  // The number of keys grows within each block, and 0 is one, whose hash is that of a free slot.
  const auto growing = [](std::int64_t most) {
    return [most](std::int64_t n) {
      Numbers keys = drawn(n, 1'000'000);
      for (std::int64_t i = 0; i < n; ++i) keys[i] %= 1 + std::min(i % 9000 / 70, most);
      return keys;
    };
  };
  const std::string text = R"(|xs: vec[i64]|
      let totals = result(for(xs, {dictmerger[i64, i64, +], dictmerger[i64, i64?, min],
                                   dictmerger[i64, i64, associative(-1L, |a: i64, b: i64| if(b < 0L, a, b))]},
                              |b, i, x| {merge(b.$0, {x, 1L}), merge(b.$1, {x, i}), merge(b.$2, {x, i})}));
      flatten(map(zip(tovec(totals.$0), tovec(totals.$1), tovec(totals.$2)),
                  |e| [e.$0.$0, e.$0.$1, coalesce(e.$1.$1, -1L), e.$2.$1])))";
  for (const std::int64_t most : {0, 5, 15, 16, 120}) expect_numbers(text, growing(most), expected);
}

TEST(ParallelDictionary, NoticesOneKeyThatTwoBlocksShare) {
  const std::string text = R"(|xs: vec[i64]|
      let d = result(for(xs, dictmerger[i64, i64, +], |b, i, x| merge(b, {x, 1L})));
      map(xs, |x| 10L * find(d, x) + lookup(d, x)))";
  for (const std::int64_t step : {std::int64_t{3}, std::int64_t{1} << 32}) {
    for (const bool repeats : {false, true}) {
      const auto keys = [&](std::int64_t n) {
        Numbers all = positions(Numbers(n));
        for (std::int64_t& key : all) key *= step;
        if (repeats && n > 1) all.back() = 0;
        return all;
      };
      expect_numbers(text, keys, [&](const Numbers& given) {
        Numbers found = positions(given);
        for (std::int64_t& each : found) each = 10 * each + 1;
        if (repeats && found.size() > 1) found.front() = found.back() = 2;
        return found;
      });
    }
  }
}

const char* const kPartition = R"(|xs: vec[i64]|
    let groups = result(for(xs, partitioner[{i64, u8}](len(xs) / 3L + 7L), |b, i, x| merge(b, {x, {i, u8(x)}})));
    result(for(groups, appender[i64], |b, key, group|
        for(group, b, |c, i, e| merge(c, if(e.$1 == u8(key), e.$0, -1L))))))";

Numbers in_runs(std::int64_t count, std::int64_t longest) {
  Numbers keys;
  const Numbers chances = drawn(count, 1'000'003);
  for (std::size_t run = 0; std::ssize(keys) < count; ++run)
    keys.insert(keys.end(), 1 + chances[run] % longest, chances[run] % 5 + std::ssize(keys) / 3);
  keys.resize(count);
  return keys;
}

TEST(ParallelPartition, IsStableWhateverTheOrderOfItsKeys) {
  const auto expect_stable = [](const std::function<Numbers(std::int64_t)>& keys) {
    expect_numbers(kPartition, keys, stable_order);
  };
  expect_stable([](std::int64_t n) { return drawn(n, n / 3 + 7); });
  expect_stable([](std::int64_t n) { return drawn(n, 3); });
  for (const std::int64_t longest : {2, 7, 40})
    expect_stable([=](std::int64_t n) { return in_runs(n, longest); });
}

TEST(ParallelPartition, SortsBucketsOnlyIfItsKeysAreScatteredEvenly) {
  runtime::Engine engine({.threads = 3});
  const runtime::Prepared prepared = engine.prepare(ir::parse(kPartition));
  const auto kernels_added = [&](const Numbers& keys) {
    const std::int64_t before = engine.statistics().kernels_compiled;
    const ir::Value argument =
        ir::Vector(ir::Chunk::of(ir::own_column(ScalarKind::i64, keys), std::ssize(keys)));
    const ir::Vector result = engine.run(prepared, std::span(&argument, 1)).vector();
    const auto* first = reinterpret_cast<const std::int64_t*>(result.chunks()[0].column.data);
    EXPECT_TRUE(Numbers(first, first + result.length()) == stable_order(keys));
    return engine.statistics().kernels_compiled - before;
  };
  constexpr std::int64_t kCount = 900'000;
  kernels_added(in_runs(kCount, 7));
  Numbers keys = drawn(kCount, kCount / 3 + 7);
  Numbers skewed = keys;
  for (std::size_t i = 0; i < skewed.size(); i += 2) skewed[i] = 5;
  EXPECT_EQ(kernels_added(skewed), 0);
  EXPECT_EQ(kernels_added(keys), 2);
  keys[kCount / 2 + 3] = -4;
  EXPECT_THAT([&] { kernels_added(keys); },
              fails_with(ErrorCode::out_of_range,
                         "index -4 is outside a result of length 300007 (at element 450003)"));
}

TEST(ParallelDictionary, GroupsManyKeys) {
  expect_numbers(
      "|xs: vec[i64]| flatten(map(tovec(result(for(xs, groupmerger[i64, i64], |b, i, x| merge(b, {x, i})))), "
      "|e| e.$1))",
      [](std::int64_t n) { return drawn(n, n); },
      [](const Numbers& keys) {
        Numbers all;
        for (const Numbers& group : groups_of(keys)) all.insert(all.end(), group.begin(), group.end());
        return all;
      });
}

TEST(ParallelVecmerger, ScattersIntoAVectorAsLongAsItsInput) {
  expect_numbers(
      "|xs: vec[i64]| result(for(xs, vecmerger[i64, +](xs), |b, i, x| merge(b, {x, i})))",
      [](std::int64_t n) { return drawn(n, n); },
      [](const Numbers& keys) {
        Numbers sums = keys;
        for (const std::int64_t i : positions(keys)) sums[keys[i]] += i;
        return sums;
      });
  expect_outcome(
      "let xs = map(rangeiter(0L, 200L, 1L), |x| 2L * x); result(for(xs, vecmerger[i64, +](xs), |b, i, x| "
      "merge(b, {x, i})))",
      {}, "error: vecmerger: index 200 is outside a result of length 200 (at element 100)");
}

TEST(ParallelDictionary, AddsFloatsAlikeAtAnyThreadCount) {
  const ir::Lambda program = ir::parse(R"(
      let sums = result(for(rangeiter(0L, 1000000L, 1L), dictmerger[u64, f64, +],
                            |b, i, _| merge(b, {hash(i) % u64(100000), 1.0 / f64(i + 1L)})));
      sum(map(tovec(sums), |entry| hash(entry))))");
  runtime::Engine one({.threads = 1});
  runtime::Engine seven({.threads = 7});
  EXPECT_EQ(outcome(one, program, {}), outcome(seven, program, {}));
  EXPECT_THAT(outcome(one, program, {}), ::testing::MatchesRegex("[0-9]+"));
}

}  // namespace
}  // namespace spotweld::testing

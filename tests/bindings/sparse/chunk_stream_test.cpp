// `accumulate` from one-shot streams, and the reader that gives one.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/support/contexts.h"
#include "tests/support/files.h"
#include "tests/support/matrices.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using Chunk = std::tuple<std::vector<int>, std::vector<int>, std::vector<float>>;

SPOTWELD_ON_EVERY_BACKEND(ChunkStream);

Chunk chunk_at(int number) { return {{70, 50 + number}, {number, 9}, {1.0F + number, 0}}; }

auto chunks(int count) { return std::views::iota(0, count) | std::views::transform(chunk_at); }

template <class Source>
auto matrix_of(Source source, const AccumulateOptions& options = {}) {
  return spotweld::accumulate(array<int>({70, 50, 51}), array<int>({9, 1, 0}), std::move(source), options);
}

TEST_P(ChunkStream, IsReadAtEvaluationAndOnlyOnce) {
  for (const int prefetch : {0, 1, 3}) {
    int calls = 0;
    const auto next = [&] { return ++calls > 2 ? std::nullopt : std::optional(chunk_at(calls - 1)); };
    const auto matrix = matrix_of(next, {.prefetch = prefetch, .stream_name = "counts"});
    EXPECT_THAT(explain(row_sums(matrix)), ::testing::HasSubstr("parallel for"));
    EXPECT_EQ(calls, 0);
    const auto [csr, sums] = context().evaluate(matrix, row_sums(matrix));
    expect_matrix(csr, {0, 2, 3, 4}, {2, 1, 0, 0}, {1, 2, 0, 0});
    EXPECT_THAT(sums, ElementsAre(3, 0, 0));
    expect_error(matrix, ErrorCode::invalid_value, "the stream 'counts' was read by an earlier evaluation");
    EXPECT_EQ(calls, 3);
  }
}

TEST_P(ChunkStream, IsAnyInputRangeAndTakesTheOptions) {
  const auto matrix =
      context().evaluate(matrix_of(chunks(4), {.missing = Missing::drop, .sum_duplicates = true}));
  expect_matrix(matrix, {0, 2, 3, 4}, {1, 2, 0, 0}, {2, 1, 0, 0});
  EXPECT_TRUE(matrix.is_canonical);
  expect_matrix<float>(context().evaluate(matrix_of(chunks(0))), {0, 0, 0, 0}, {}, {});
  const auto none = spotweld::accumulate(iota(1), iota(1), [] { return std::nullopt; }, ScalarKind::u8);
  EXPECT_EQ(context().evaluate(none).data.type(), Type::vector(ScalarKind::u8));
  EXPECT_THAT([] { matrix_of(chunks(0), {.prefetch = -1}); },
              fails_with(ErrorCode::invalid_value, "prefetch"));
}

struct LineChunk : Chunk {
  friend std::istream& operator>>(std::istream& text, LineChunk& line) {
    int number = 0;
    if (text >> number) line = {chunk_at(number)};
    return text;
  }
};

TEST_P(ChunkStream, BorrowsASinglePassRangeAndCopiesWhatItRefersTo) {
  std::istringstream text("0 1 0");
  auto lines = std::views::istream<LineChunk>(text) |
               std::views::transform([](const LineChunk& line) -> const Chunk& { return line; });
  const auto matrix = spotweld::accumulate(array<int>({70, 50, 51}), array<int>({9, 1, 0}), lines);
  EXPECT_EQ(text.tellg(), 0);
  expect_matrix(context().evaluate(matrix), {0, 3, 5, 6}, {2, 1, 2, 0, 0, 0}, {1, 2, 1, 0, 0, 0});
}

TEST_P(ChunkStream, WithNoPrefetchMayReuseItsBufferAndStartsNoThread) {
  Chunk buffer = chunk_at(0);
  auto& [rows, columns, values] = buffer;
  const auto entries = zip(view(rows), view(columns), view(values));
  const auto next = [&, caller = std::this_thread::get_id()] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return (std::get<2>(buffer)[0] *= 2) > 8 ? std::nullopt : std::optional(entries);
  };
  EXPECT_THAT(context().evaluate(matrix_of(next, {.prefetch = 0})).data, ElementsAre(2, 4, 8, 0, 0, 0));
}

TEST_P(ChunkStream, AFailureNamesItsChunkAndEndsTheSource) {
  auto calls = std::make_shared<int>(0);
  const auto endless = matrix_of([calls] { return std::optional(chunk_at((*calls)++)); });
  expect_error(endless, ErrorCode::missing_key, "accumulate: chunk 2 of the stream: entry 0 has column id 2");
  EXPECT_LE(*calls, 4);
  EXPECT_EQ(calls.use_count(), 1);
  expect_error(matrix_of(std::vector{chunk_at(0), Chunk{{70}, {}, {}}}), ErrorCode::invalid_value,
               "chunk 1 of the stream: zip: the lengths");
  const auto ints = zip(array<int>({0}), array<int>({0}), array<int>({0}));
  expect_error(spotweld::accumulate(
                   iota(1), iota(1), [&] { return ints; }, ScalarKind::f32),
               ErrorCode::type_mismatch, "chunk 0 of the stream: these values are i32");
}

TEST_P(ChunkStream, WhatTheSourceThrowsIsNested) {
  for (const int prefetch : {0, 2}) {
    const auto next = [calls = 0]() mutable {
      return calls++ == 0 ? std::optional(chunk_at(0)) : throw std::domain_error("no signal");
    };
    try {
      context().evaluate(matrix_of(next, {.prefetch = prefetch}));
      ADD_FAILURE() << "it did not throw";
    } catch (const Error& error) {
      EXPECT_STREQ(error.what(), "accumulate: chunk 1 of the stream was not fetched: no signal");
      EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
    }
  }
}

TEST_P(ChunkStream, SumsDuplicatesByRowRangesAsInOneGo) {
  // The last rows are empty, and at the largest count, row 40 alone is longer than a range.
  const int count = GetParam() == 0 ? 900 : GetParam() == kOnGpu ? 70'000 : 200'000;
  const auto entries = context().persist(
      map(iota(count), [](auto i) { return tuple(if_else(i % 3 == 0, 40, i % 97), i % 101, i); }));
  const AccumulateOptions options{.sum_duplicates = true};
  const auto streamed = spotweld::accumulate(iota(100), iota(101), std::vector{entries}, options);
  EXPECT_EQ(
      bytes_of(context().evaluate(AnyLazy(streamed))),
      bytes_of(context().evaluate(AnyLazy(spotweld::accumulate(iota(100), iota(101), entries, options)))));
}

TEST(Prefetch, FetchesTheNextChunkWhileOneIsStillHeld) {
  std::promise<void> asked_again;
  bool has_overlapped = false;
  const std::vector<int> zero = {0};
  int calls = 0;
  const auto next = [&]() -> std::optional<AnyLazy> {
    if (++calls == 2) asked_again.set_value();
    if (calls > 1) return std::nullopt;
    const std::shared_ptr<const void> owner(zero.data(), [&](const void*) {
      has_overlapped =
          asked_again.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready;
    });
    return zip(share(zero, owner), view(zero), view(zero));
  };
  evaluate(spotweld::accumulate(iota(1), iota(1), next, ScalarKind::i32));
  EXPECT_TRUE(has_overlapped);
}

TEST(Staging, TakesAtMostTwoPointSixTimesTheResult) {
  // Both axes are too long for 16 bits, and a filter keeps just over a power of two of each chunk.
  constexpr std::int64_t kSide = 66'000;
  constexpr std::int64_t kKept = 16'400;
  constexpr std::int64_t kChunks = 150;
  const auto ids = persist((iota(30'000) - 13'600) * 4);
  const auto entries = zip(ids, ids, cast<float>(ids));
  const auto source =
      std::views::iota(std::int64_t{0}, kChunks) | std::views::transform([&](auto) { return entries; });
  const Context context({.device = Device::cpu, .threads = 1, .memory_limit = kKept * kChunks * 8 * 26 / 10});
  const auto matrix = context.evaluate(spotweld::accumulate(
      iota(kSide), iota(kSide), source, {.missing = Missing::drop, .sort_indices = true}));
  EXPECT_EQ(matrix.data.size(), kKept * kChunks);
}

// Lines of 100 bytes, so that few of them fill several batches. Entry `i` is on line `i + 3`.
constexpr int kLines = 90'000;

std::string long_file(const std::string& symmetry, int declared, const std::vector<int>& bad = {}) {
  std::string text = "%%MatrixMarket matrix coordinate integer " + symmetry + "\n1000 1000 " +
                     std::to_string(declared) + "\n";
  for (int i = 0; i < kLines; ++i) {
    const bool is_bad = std::ranges::find(bad, i) != bad.end();
    std::string line = std::to_string(i % 1000 + 1) + (is_bad ? " x " : " 1 ") + std::to_string(i) + " %";
    line.resize(99, '-');
    text += line + '\n';
  }
  return text;
}

TEST(MatrixReading, GivesTheFilesOrderOnAnyThreadsWholeOrInBatches) {
  const TemporaryFolder folder;
  const auto path = folder.write("m.mtx.gz", gzipped(long_file("skew-symmetric", kLines)));
  const Context context({.threads = 4});
  const auto whole = evaluate(Array<std::int64_t>(share(read_matrix(path, context).values)));
  ASSERT_EQ(whole.size(), 2 * kLines - kLines / 1000);
  EXPECT_TRUE(std::ranges::equal(std::span(whole.data(), kLines), std::views::iota(0, kLines)));

  MatrixReader reader(path, context);
  EXPECT_EQ(reader.shape(), Shape(1000, 1000));
  int batches = 0;
  const auto next = [&] {
    auto batch = reader.next();
    batches += batch.has_value();
    return batch;
  };
  const auto row =
      context.evaluate(spotweld::accumulate(array<int>({7}), iota(1000), next, reader.value_kind(),
                                            {.missing = Missing::drop, .sum_duplicates = true}));
  EXPECT_EQ(batches, 3);
  EXPECT_THAT(row.data.as<Vec<std::int64_t>>(), ElementsAre(90 * 7 + 1000 * (89 * 90 / 2)));
}

TEST(MatrixReading, NamesTheFirstBadLineWhicheverBlockIsParsedFirst) {
  const TemporaryFolder folder;
  const Context context({.threads = 4});
  const auto expect_refused = [&](const std::string& text, const std::string& message) {
    MatrixReader reader(folder.write("m.mtx", text), context);
    const auto read = [&] {
      while (reader.next()) continue;
    };
    EXPECT_THAT(read, fails_with(ErrorCode::invalid_value, message));
    EXPECT_THAT(read, fails_with(ErrorCode::invalid_value, message));
  };
  expect_refused(long_file("general", kLines, {50'000, 51'000, 89'000}), "line 50003: the column 'x'");
  expect_refused(long_file("general", 20'000, {20'001, 30'000}), "line 20003: more entries than the 20000");
  expect_refused(long_file("general", kLines + 1), "line 90002: the file ends after 90000 of 90001");
  const std::string packed = gzipped(long_file("general", kLines, {2000}));
  expect_refused(packed.substr(0, packed.size() / 4), "line 2003: the column 'x'");
}

}  // namespace
}  // namespace spotweld::testing

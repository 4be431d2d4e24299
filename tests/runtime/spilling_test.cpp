#include <array>
#include <filesystem>

#include <sys/resource.h>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

constexpr std::int64_t kInputRows = 300'000;
constexpr std::int64_t kLimit = 600'000;

// A total that depends on the order of `v`.
constexpr const char* kDigest = "result(for(v, merger[u64, +], |b, i, x| merge(b, hash({i, x}))))";

std::string run(runtime::Engine& engine, const std::string& vector) {
  static const ir::Value kNumbers = ir::Vector(ir::Chunk::of(
      ir::own_column(ScalarKind::i64, random_integers(kInputRows, 0, std::int64_t{1} << 40, 5)), kInputRows));
  // With no passes, the vector is built whole before its digest reads it.
  return outcome(engine, ir::parse("|xs: vec[i64]| let v = " + vector + "; " + kDigest), {kNumbers});
}

Options unfused(std::int64_t limit, int threads, SpillOptions spill = {}) {
  return {.threads = threads,
          .memory_limit = limit,
          .passes = std::vector<std::string>(),
          .spill = std::move(spill)};
}

struct SpillCase {
  const char* name;
  const char* vector;
  /// A task that sorts or merges holds a fixed number of values, which must fit.
  std::int64_t limit = kLimit;
};

using Spills = ::testing::TestWithParam<SpillCase>;

TEST_P(Spills, AndGivesWhatItDoesInMemory) {
  runtime::Engine roomy(unfused(0, 2));
  const std::string expected = run(roomy, GetParam().vector);
  ASSERT_THAT(expected, ::testing::Not(::testing::HasSubstr("error")));
  EXPECT_EQ(roomy.statistics().bytes_spilled, 0);
  EXPECT_GT(roomy.statistics().peak_bytes, GetParam().limit);
  runtime::Engine tight(unfused(GetParam().limit, 5));
  EXPECT_EQ(run(tight, GetParam().vector), expected);
  EXPECT_GT(tight.statistics().bytes_spilled, 0);
}

const auto kSpillCases = std::to_array<SpillCase>({
    {"Map", "map(xs, |x| {x, i8(x)})"},
    {"Filter", "filter(xs, |x| x % 3L > 0L)"},
    {"Flatten",
     "result(for(xs, appender[i64], |b, i, x| for(rangeiter(0L, x % 4L, 1L), b, |c, j, y| merge(c, x + "
     "y))))"},
    {"Nested", "map(xs, |x| map(rangeiter(0L, x % 4L, 1L), |y| i32(x + y)))"},
    {"Scan", "result(for(xs, scanner[i64, +], |b, i, x| merge(b, x)))"},
    {"Gather", "let ys = filter(xs, |x| x > 7L); map(xs, |x| lookup(ys, x % len(ys)))"},
    {"FewGroups", "result(for(xs, partitioner[i64](5L), |b, i, x| merge(b, {x % 5L, x})))"},
    {"ManyGroups",
     "result(for(xs, partitioner[{i64, i16}](30000L), |b, i, x| merge(b, {x % 30000L, {x, i16(i)}})))"},
    {"EmptyGroups",
     "result(for(xs, partitioner[i64](500000L), |b, i, x| if(i < 99L, merge(b, {i * 999L, x}), b)))"},
    {"OneHeavyGroup",
     "result(for(xs, partitioner[i64](9000L), |b, i, x| merge(b, {if(x % 2L > 0L, 77L, x % 9000L), x})))"},
    {"MoreValuesThanRows",
     "result(for(rangeiter(0L, 3000L, 1L), partitioner[i64](900L), |b, i, n| for(slice(xs, n * 100L, 100L), "
     "b, |c, j, x| merge(c, {x % 900L, x}))))"},
    {"Scatter",
     "result(for(xs, vecmerger[i64, +](map(rangeiter(0L, 900000L, 1L), |x| x)), |b, i, x| merge(b, {x % "
     "900000L, x})))",
     8 * kLimit},
    {"Sort", "sort(map(xs, |x| {x % 1000L, x}), |l, r| compare(l.$0, r.$0))", 8 * kLimit},
    {"GroupBy",
     "tovec(result(for(xs, dictmerger[i64, i64, +], |b, i, x| merge(b, {x % 200000L * 999L, x}))))",
     8 * kLimit},
    {"VectorKeys",
     "tovec(result(for(xs, dictmerger[vec[i64], i64, +], |b, i, x| merge(b, {[x % 500L, x % 499L], x}))))",
     8 * kLimit},
    {"Groups", "tovec(result(for(xs, groupmerger[i64, i64], |b, i, x| merge(b, {x % 200000L * 999L, x}))))",
     8 * kLimit},
    {"Join",
     "let d = result(for(xs, dictmerger[i64, i64, min], |b, i, x| merge(b, {x, i}))); map(xs, |x| find(d, x "
     "+ x % 2L))",
     8 * kLimit},
    {"JoinWithRepeats",
     "let d = result(for(xs, dictmerger[i64, i64, min], |b, i, x| merge(b, {i % 290000L * 999L, i}))); "
     "map(xs, |x| find(d, x % 300000L * 999L))",
     8 * kLimit},
    {"DenseJoin",
     "let d = result(for(xs, dictmerger[i64, i64, min], |b, i, x| merge(b, {i * 5L, x}))); map(xs, |x| "
     "find(d, x % 2000000L))",
     8 * kLimit},
});

INSTANTIATE_TEST_SUITE_P(Each, Spills, ::testing::ValuesIn(kSpillCases),
                         [](const auto& info) { return info.param.name; });

TEST(Spilling, FloatsKeepTheirBitsAtAnyThreadCount) {
  for (const char* vector :
       {"result(for(xs, vecmerger[f64, +](map(rangeiter(0L, 30000L, 1L), |x| 0.1)), |b, i, x| merge(b, {x % "
        "30000L, sqrt(f64(x))})))",
        "tovec(result(for(xs, dictmerger[i64, f64, +], |b, i, x| merge(b, {x % 50000L, sqrt(f64(x))}))))",
        "result(for(xs, scanner[f64, +], |b, i, x| merge(b, sqrt(f64(x)))))"}) {
    for (const std::int64_t limit : {std::int64_t{0}, 8 * kLimit}) {
      runtime::Engine alone(unfused(limit, 1));
      runtime::Engine many(unfused(limit, 64));
      const std::string expected = run(alone, vector);
      ASSERT_THAT(expected, ::testing::Not(::testing::HasSubstr("error")));
      EXPECT_EQ(run(many, vector), expected) << vector << " within " << limit;
    }
  }
}

constexpr const char* kFiveGroups = "result(for(xs, partitioner[i64](5L), |b, i, x| merge(b, {x % 5L, x})))";

TEST(Spilling, RunningOutNamesTheOperationAndTheCause) {
  using ::testing::MatchesRegex;
  const auto failure = [](SpillOptions spill) {
    runtime::Engine engine(unfused(kLimit, 1, std::move(spill)));
    return run(engine, kFiveGroups);
  };
  const std::string start =
      "error: partition: 2.4 MB more, beside the .* in use, would pass the memory limit of 600 kB";
  EXPECT_THAT(failure({.limit = 0}), MatchesRegex(start));
  EXPECT_THAT(failure({.limit = 1'000'000}),
              MatchesRegex(start + "; cannot spill 2.4 MB to .* the spill limit of 1 MB"));
  EXPECT_THAT(failure({.folder = "/no/such/folder"}),
              MatchesRegex(start + "; cannot spill 2.4 MB to /no/such/folder: No such file or directory"));
}

TEST(Spilling, AFullDiskLeavesNothingBehind) {
  const TemporaryFolder folder;
  runtime::Engine engine(unfused(kLimit, 2, {.folder = folder.path()}));
  const std::string expected = run(engine, kFiveGroups);
  const auto open_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const auto before = open_files();
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1'000'000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string failed = run(engine, kFiveGroups);
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(failed, ::testing::HasSubstr("cannot spill 2.4 MB to " + folder.path().string()));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_EQ(open_files(), before);
  EXPECT_EQ(engine.memory().available(), kLimit);
  EXPECT_EQ(run(engine, kFiveGroups), expected);
}

TEST(Spilling, AResultThatCannotFitFailsBeforeItFillsTheDisk) {
  runtime::Engine engine({.threads = 2, .memory_limit = kLimit});
  for (const char* program : {"|| map(rangeiter(0L, 100000000L, 1L), |x| x)",
                              "|| filter(rangeiter(0L, 100000000L, 1L), |x| x > 3L)"})
    EXPECT_THAT(outcome(engine, ir::parse(program), {}), ::testing::HasSubstr("the memory limit of 600 kB"));
  EXPECT_LE(engine.statistics().bytes_spilled, kLimit);
}

}  // namespace
}  // namespace spotweld::testing

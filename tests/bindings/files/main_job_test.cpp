// The operations together: how they fuse, that they are vector code, and that they are repeatable.

#include <spotweld/duplicate_stages.h>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

struct Job {
  static constexpr std::int64_t kCells = 3000;
  static constexpr std::int64_t kGenes = 500;
  static constexpr std::size_t kEntries = 600'000;

  Array<std::int64_t> cells = own(random_integers(kEntries, 0, 2 * kCells, 1));
  Array<std::int64_t> genes = own(random_integers(kEntries, 0, kGenes + 50, 2));
  Array<float> counts = persist(cast<float>(own(random_integers(kEntries, 1, 900, 3))) / 7);

  [[nodiscard]] auto matrix(const Array<float>& weights) const {
    const auto entries = zip(reindex(iota(kCells) * 2, cells), reindex(iota(kGenes), genes), weights);
    return scatter_csr(filter(entries, [](auto row, auto column, auto) { return row >= 0 && column >= 0; }),
                       {kCells, kGenes});
  }
  [[nodiscard]] auto hashes(const Array<float>& weights) const {
    return WeightedMinHash(kGenes, 40)(matrix(weights));
  }
  [[nodiscard]] auto cropped() const {
    return crop_ranges(iota(kEntries / 5 + 1) * 5, genes, cells, 100, 4000);
  }
  [[nodiscard]] auto filtered_sum() const {
    return sum(filter(counts, [](auto count) { return count > 9; }));
  }
};

TEST(MainJob, TheLookupsTheLogAndTheFilterAreInsideThePartition) {
  const Job job;
  const std::string plan = explain(job.hashes(log1p(job.counts)));
  const std::size_t start = plan.find("partitioner[");
  const std::string partition = plan.substr(start, plan.find("parallel for", start) - start);
  EXPECT_THAT(partition, AllOf(HasSubstr("replay the loop"), HasSubstr("log1p("), HasSubstr("&&"),
                               HasSubstr("lanes: on this loop")));
  EXPECT_EQ(occurrences(partition, "find("), 2);
  EXPECT_EQ(occurrences(plan, "log1p("), 1);
  EXPECT_EQ(occurrences(plan, "&&"), 1);
  EXPECT_EQ(occurrences(plan, "fill a buffer"), 0);
}

TEST(MainJob, ItsMapsAndFiltersAreOneLoopThatStoresNothingElse) {
  const Job job;
  const auto distances = map(zip(job.counts, job.genes), [](auto count, auto gene) {
    return asin(sqrt(sin(count) * cos(cast<float>(gene))));
  });
  for (const AnyLazy& value : std::vector<AnyLazy>{job.filtered_sum(), distances}) {
    const std::string plan = explain(value);
    EXPECT_EQ(occurrences(plan, "parallel for"), 1) << plan;
    EXPECT_EQ(occurrences(plan, "fill a buffer"), 0) << plan;
    EXPECT_THAT(plan, HasSubstr("lanes: on this loop"));
  }
}

TEST(MainJob, MinhashAsksAheadForEachOfItsThreeVariables) {
  const auto short_rows = csr(array<int>({0, 2}), array<int>({1, 4}), array<float>({1, 2}), {1, 5});
  const std::string all = explain(WeightedMinHash(5, 40)(short_rows), Stage::kernel);
  EXPECT_EQ(occurrences(all.substr(all.rfind("# kernel")), "prefetch"), 3);
}

TEST(MainJob, SigningStoresNoShinglesAndGathersNoUnits) {
  const auto texts = array<std::string>({"a text"});
  EXPECT_EQ(occurrences(explain(MinHash()(shingles(texts))), "parallel for"), 1);
  // The units have been through an `iterate`, and a load whose stride is a register would be a gather.
  const std::string kernel =
      explain(detail::DuplicateStages::exact("test", 0.8, {}).sign(texts), Stage::kernel);
  EXPECT_THAT(kernel, ::testing::ContainsRegex("u32 = load [^\n]*, 4L\n"));
  EXPECT_THAT(kernel, ::testing::Not(::testing::ContainsRegex("u32 = load [^\n]*, %[0-9]+\n")));
}

TEST(MainJob, SharedWorkRunsOnce) {
  const Job job;
  const auto matrix = job.matrix(job.counts);
  EXPECT_EQ(occurrences(explain(tuple(matrix, WeightedMinHash(Job::kGenes, 2)(matrix))), "partitioner["), 1);
}

TEST(MainJob, TheHotLoopsAreVectorCode) {
  const Job job;
  const auto last_kernel = [](const AnyLazy& value) {
    const std::string all = explain(value, Stage::assembly);
    return all.substr(all.rfind("# kernel"));
  };
  EXPECT_THAT(last_kernel(job.filtered_sum()), AllOf(ContainsRegex("cmp[a-z_]*ps"), HasSubstr("addps")));
  EXPECT_THAT(last_kernel(job.cropped()), AllOf(HasSubstr("psubq"), ContainsRegex("pcmp[a-z]*q")));
  EXPECT_THAT(last_kernel(job.hashes(job.counts)),
              AllOf(HasSubstr("divps"), ContainsRegex("(round|rndscale)ps"), HasSubstr("Sleef_")));
}

TEST(MainJob, EveryBitIsTheSameAtAnyThreadCount) {
  const Job job;
  const auto weights = log1p(job.counts);
  const AnyLazy all = tuple(job.matrix(weights), job.hashes(weights), job.cropped(), job.filtered_sum(),
                            scan(weights), reduce_by_key(job.genes, weights),
                            reduce_by_index(array<float>(std::vector<float>(550)), job.genes, weights));
  const auto bits = [&](const Context& context) { return bytes_of(context.evaluate(all)); };
  const std::string serial = bits(Context({.threads = 1}));
  for (const int threads : {2, 7}) {
    const Context context({.threads = threads});
    // With fewer cores than threads, a short loop can end before the last thread has woken.
    for (int round = 0; round < 50 && context.statistics().most_threads < threads; ++round)
      ASSERT_TRUE(bits(context) == serial) << threads;
    EXPECT_EQ(context.statistics().most_threads, threads);
  }
}

TEST(MainJob, IntegersAndSignaturesAreTheSameAtAnyVectorWidth) {
  const Job job;
  const AnyLazy all = tuple(job.matrix(job.counts), job.hashes(job.counts), job.cropped(),
                            sum(job.cells * job.genes), scan(job.cells));
  const std::string narrow = bytes_of(Context({.vector_bits = 128}).evaluate(all));
  for (const int bits : {256, 512})
    EXPECT_TRUE(bytes_of(Context({.vector_bits = bits}).evaluate(all)) == narrow) << bits;
}

}  // namespace
}  // namespace spotweld::testing

// What is generated, as NVIDIA's own compiler sees it. No GPU is needed.

#include <regex>

#include "runtime/cuda/launcher.h"
#include "runtime/system/settings.h"
#include "tests/support/gpu_jobs.h"

namespace spotweld::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> kernels_in(const std::string& listing) {
  const std::regex heading("// kernel [0-9]+: [^\n]*\n");
  return {++std::sregex_token_iterator(listing.begin(), listing.end(), heading, -1),
          std::sregex_token_iterator()};
}

TEST(CudaListing, AMapIsPlainCodeWithNoVote) {
  const auto x = array<float>({1, 2});
  const std::string source = explain(x * x + 1, Stage::cuda);
  EXPECT_EQ(kernels_in(source).size(), 1U);
  EXPECT_THAT(source, HasSubstr("__ldg(global_at<f32>"));
  EXPECT_THAT(source, HasSubstr("#pragma unroll 4"));
  EXPECT_THAT(source, Not(::testing::ContainsRegex("__ballot|__any|__shfl|atomic")));
}

TEST(CudaListing, HoldsNoTextOfTheUsers) {
  const Program program = compile(
      R"(|secret: vec[i64]| map(secret, |x| check(x > 0L, x, invalid_value, "secret", "*/ secret")))");
  EXPECT_THAT(program.explain(Stage::cuda), HasSubstr("failure = "));
  EXPECT_THAT(program.explain(Stage::cuda), Not(HasSubstr("secret")));
}

class CompiledListing : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      nvrtc_ = std::make_unique<runtime::cuda::Nvrtc>(runtime::with_environment({}).gpu, std::nullopt);
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::unique_ptr<runtime::cuda::Nvrtc> nvrtc_;
};

TEST_F(CompiledListing, PtxRoundsEachStepAndKnowsItsMemory) {
  const auto x = array<float>({1, 2});
  const std::string ptx = explain(sum(x * x + x), Stage::ptx);
  for (const char* part : {".target sm_90", "mul.rn.f32", "ld.global.nc.f32", "st.global.f32", "st.shared",
                           "shfl.sync", "bar.sync"})
    EXPECT_THAT(ptx, HasSubstr(part));
  EXPECT_THAT(ptx, Not(HasSubstr("fma.")));
}

TEST_F(CompiledListing, TheMainKernelsSpillNoRegisters) {
  const auto ids = array<std::int64_t>({1, 2});
  const auto x = array<double>({1, 2});
  const std::vector<AnyLazy> jobs = {x * x + 1,
                                     sum(x * x),
                                     filter(x, [](auto y) { return y > 1; }),
                                     scan(x),
                                     sort(x),
                                     reindex(ids, ids),
                                     spotweld::accumulate(ids, ids, zip(ids, ids, x)),
                                     csr_job(9, 9),
                                     minhash_job({2, 2}, 4),
                                     crop_job({2, 2}),
                                     WeightedMinHash(9, 4)(csr(array<int>({0}), array<int>({}), x, {0, 9})),
                                     WeightedMinHash(9, 4)(csr_job(9, 9))};
  for (const AnyLazy& job : jobs) {
    const std::vector<std::string> kernels = kernels_in(explain(job, Stage::cuda));
    EXPECT_FALSE(kernels.empty());
    for (const std::string& source : kernels) {
      for (const int architecture : {80, 90}) {
        const std::string log = compile_without_spills(*nvrtc_, source, architecture).log;
        EXPECT_GT(occurrences(log, "spill stores"), 0);
        EXPECT_EQ(occurrences(log, " 0 bytes spill stores"), occurrences(log, "spill stores"))
            << explain(job) << log;
      }
    }
  }
}

}  // namespace
}  // namespace spotweld::testing

#include <barrier>
#include <fstream>
#include <thread>

#include "tests/support/contexts.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"

namespace spotweld::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// Literals in text are part of a kernel, so each number needs one of its own.
void run_numbered(const Context& context, std::int64_t number) {
  const Program program =
      context.compile("|v: vec[i64]| sum(map(v, |x| x * x + " + std::to_string(number) + "L))");
  EXPECT_EQ(program(std::vector<std::int64_t>{1, 2})[0].as<std::int64_t>(), 5 + 2 * number);
}

std::int64_t executable_mappings() {
  std::ifstream maps("/proc/self/maps");
  std::int64_t count = 0;
  for (std::string line; std::getline(maps, line);) count += occurrences(line, " r-xp ");
  return count;
}

TEST(CodeInMemory, StaysWithinItsLimitAndIsFreed) {
  constexpr std::int64_t kLimit = 300'000;
  const Context context({.cache = {.memory_limit = kLimit}});
  const std::int64_t before = executable_mappings();
  for (int number = 1; number <= 60; ++number) {
    run_numbered(context, number);
    ASSERT_LE(context.statistics().cache_bytes, kLimit);
  }
  EXPECT_GT(context.statistics().cache_bytes, kLimit / 2);
  EXPECT_LT(executable_mappings() - before, 20);
}

TEST(CodeInMemory, ForgetsWhatWasUsedLongestAgo) {
  const Context context({.cache = {.memory_limit = 300'000}});
  for (int number = 2; number <= 30; ++number) {
    run_numbered(context, 1);
    run_numbered(context, number);
  }
  EXPECT_EQ(context.statistics().kernels_compiled, 30);
  run_numbered(context, 2);
  EXPECT_EQ(context.statistics().kernels_compiled, 31);
}

TEST(CodeInMemory, AProgramKeepsItsCodeWhateverTheLimit) {
  const Context context({.cache = {.memory_limit = 0}});
  const Program program = context.compile("|v: vec[i64]| sum(v)");
  for (int run = 0; run < 3; ++run)
    EXPECT_EQ(program(std::vector<std::int64_t>{1, 2})[0].as<std::int64_t>(), 3);
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
  EXPECT_EQ(context.statistics().cache_bytes, 0);
}

TEST(CodeInMemory, ThreadsThatWantOneKernelCompileItOnce) {
  const Context context;
  std::barrier start(8);
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      start.arrive_and_wait();
      run_numbered(context, 7);
    });
  }
  threads.clear();
  EXPECT_EQ(context.statistics().programs_planned, 1);
  EXPECT_EQ(context.statistics().kernels_compiled, 1);
}

class CodeOnDisk : public ::testing::Test {
 protected:
  [[nodiscard]] fs::path folder() const { return temporary_.path() / "new/code"; }
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder()), {}}; }

  /// Gives how many kernels a new context had to compile.
  [[nodiscard]] std::int64_t compiles(Options options = {}, std::int64_t number = 1) const {
    if (options.cache.folder.empty()) options.cache.folder = folder();
    const Context context(options);
    run_numbered(context, number);
    const Statistics done = context.statistics();
    EXPECT_EQ(done.kernels_compiled + done.kernels_from_disk, 1);
    return done.kernels_compiled;
  }

  TemporaryFolder temporary_;
};

TEST_F(CodeOnDisk, ServesAnotherContextFromAPrivateFolder) {
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(compiles(), 0);
  ASSERT_THAT(files(), SizeIs(1));
  EXPECT_EQ(fs::status(folder()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(files()[0]).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(CodeOnDisk, IsKeyedByTheProgramAndTheTarget) {
  EXPECT_EQ(compiles({.vector_bits = 128}), 1);
  EXPECT_EQ(compiles({.vector_bits = 256}), 1);
  EXPECT_EQ(compiles({.vector_bits = 128}, 2), 1);
  EXPECT_EQ(compiles({.vector_bits = 128}), 0);
  EXPECT_EQ(compiles({.vector_bits = 128, .cache = {.on_disk = false}}), 1);
}

TEST_F(CodeOnDisk, KeepsAGpusKernelsToo) {
  const Options options{.device = Device::cuda, .gpu = test_gpu(), .cache = {.folder = folder()}};
  const Context first(options);
  const Context second(options);
  run_numbered(first, 1);
  run_numbered(second, 1);
  EXPECT_GT(second.statistics().gpu_launches, 0);
  EXPECT_EQ(second.statistics().kernels_compiled, 0);
  EXPECT_EQ(second.statistics().kernels_from_disk, first.statistics().kernels_compiled);
}

TEST_F(CodeOnDisk, ADamagedFileCostsOneCompile) {
  EXPECT_EQ(compiles({}, 2), 1);
  const std::string of_another = file_contents(files()[0]);
  fs::remove(files()[0]);
  EXPECT_EQ(compiles(), 1);
  const fs::path file = files()[0];
  const std::string whole = file_contents(file);
  std::vector<std::string> damaged = {"", whole.substr(0, 20), whole.substr(0, whole.size() - 1),
                                      whole + '\0', of_another};
  for (const std::size_t at : {std::size_t{3}, std::size_t{30}, whole.size() / 2})
    damaged.emplace_back(whole)[at] ^= 1;
  for (const std::string& contents : damaged) {
    std::ofstream(file, std::ios::binary) << contents;
    EXPECT_EQ(compiles(), 1);
    EXPECT_EQ(compiles(), 0);
  }
  fs::remove(file);
  fs::create_directory(file);
  EXPECT_EQ(compiles(), 1);
  EXPECT_THAT(files(), SizeIs(1));
}

TEST_F(CodeOnDisk, AFolderThatCannotBeWrittenOnlyCostsCompiles) {
  for (const fs::path& bad : {temporary_.write("file", "") / "code", fs::path("/proc/self/fd")}) {
    EXPECT_EQ(compiles({.cache = {.folder = bad}}), 1);
    EXPECT_EQ(compiles({.cache = {.folder = bad}}), 1);
  }
}

TEST_F(CodeOnDisk, RunsNothingThatOthersMayHaveWritten) {
  EXPECT_EQ(compiles(), 1);
  fs::permissions(files()[0], fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(compiles(), 1);
  fs::permissions(folder(), fs::perms::group_write, fs::perm_options::add);
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(compiles({}, 2), 1);
  EXPECT_THAT(files(), SizeIs(1));
}

TEST_F(CodeOnDisk, StaysWithinItsLimitAndRemovesOnlyItsOwn) {
  EXPECT_EQ(compiles(), 1);
  const fs::path own = temporary_.write("new/code/notes.code", "kept");
  for (int number = 2; number < 12; ++number)
    EXPECT_EQ(compiles({.cache = {.disk_limit = 20'000}}, number), 1);
  EXPECT_THAT(files(), SizeIs(::testing::AllOf(::testing::Ge(3), ::testing::Le(5))));
  EXPECT_TRUE(fs::exists(own));
  EXPECT_EQ(compiles(), 1);
}

TEST_F(CodeOnDisk, LeavesOutCodeThatHoldsAnAddressOfTheHosts) {
  void (*const twice)(const std::int64_t*, std::int64_t*) = [](const std::int64_t* x, std::int64_t* y) {
    *y = 2 * *x;
  };
  const Context context({.functions = {{"twice", Function(twice, {ScalarKind::i64}, ScalarKind::i64)}},
                         .cache = {.folder = temporary_.path()}});
  EXPECT_EQ(context.compile("|x: i64| cudf[twice, i64](x)")(4)[0].as<std::int64_t>(), 8);
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(temporary_.path()), {}), IsEmpty());
}

}  // namespace
}  // namespace spotweld::testing

// Whose threads do the work, and how many.

#include <thread>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/system/quotas.h"
#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

constexpr std::int64_t kRows = 3'000'000;

bool sums_rightly(const Context& context, std::int64_t rows = kRows) {
  return context.evaluate(sum(iota(rows))) == rows * (rows - 1) / 2;
}

bool compiles_rightly(const Context& context, std::int64_t number) {
  const Program program =
      context.compile("|n: i64| sum(map(rangeiter(0L, n, 1L), |x| " + std::to_string(number) + "L))");
  return program(kRows)[0].as<std::int64_t>() == kRows * number;
}

std::optional<int> quota_with(const std::string& groups, const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  root.write("proc/self/cgroup", groups);
  for (const auto& [name, contents] : files) root.write("sys/fs/cgroup/" + name, contents);
  return runtime::cpu_quota(root.path());
}

TEST(CpuQuota, IsTheLeastOfTheEnclosingGroups) {
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "150000 100000\n"}}), 2);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(quota_with("0::/a/b\n", {{"a/cpu.max", "300000 100000\n"}, {"a/b/cpu.max", "800000 100000\n"}}),
            3);
  EXPECT_EQ(quota_with("0::/hidden/from/here\n", {{"cpu.max", "1000 100000\n"}}), 1);
  EXPECT_EQ(quota_with("", {}), std::nullopt);
}

TEST(CpuQuota, IsReadFromTheOlderLayoutToo) {
  const std::string groups = "5:cpuset:/x\n4:cpu,cpuacct:/a\n";
  EXPECT_EQ(
      quota_with(groups, {{"cpu/a/cpu.cfs_quota_us", "400000\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"}}),
      4);
  EXPECT_EQ(quota_with(groups, {{"cpu/a/cpu.cfs_quota_us", "-1\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

TEST(HostThreads, AnArenaOfTheHostsRunsTheLoops) {
  constexpr int kSlots = 2;
  tbb::task_arena arena(kSlots);
  void (*const slots)(const std::int64_t*, std::int64_t*) = [](const std::int64_t* /*row*/,
                                                               std::int64_t* count) {
    *count = tbb::this_task_arena::current_thread_index() >= 0 ? tbb::this_task_arena::max_concurrency() : 0;
  };
  const Context context({.threads = 5,
                         .functions = {{"slots", Function(slots, {ScalarKind::i64}, ScalarKind::i64)}},
                         .scheduler = arena_scheduler(arena)});
  const Program program = context.compile("|n: i64| sum(map(rangeiter(0L, n, 1L), |x| cudf[slots, i64](x)))");
  EXPECT_EQ(program(200'000)[0].as<std::int64_t>(), 200'000 * kSlots);

  std::atomic<int> right = 0;
  arena.execute([&] {
    tbb::parallel_for(0, 8, [&](int task) { right += sums_rightly(context, kRows + task) ? 1 : 0; });
  });
  EXPECT_EQ(right, 8);
}

// Gives the child's exit status, which is not 0 if it hangs.
int in_child(const std::function<bool()>& works) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(works() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(Forks, AChildWorksAfterItsParentHasUsedThreads) {
  std::optional<Context> context(Options{.threads = 4});
  ASSERT_TRUE(sums_rightly(*context));
  const auto works = [&] {
    const bool old_one_works = sums_rightly(*context) && compiles_rightly(*context, 3);
    context.reset();
    return old_one_works && sums_rightly(Context({.threads = 4})) &&
           in_child([] { return sums_rightly(Context()); }) == 0;
  };
  EXPECT_EQ(in_child(works), 0);
  EXPECT_TRUE(compiles_rightly(*context, 4));
}

TEST(Forks, AChildWorksThoughOtherThreadsWereCompiling) {
  const Context context({.threads = 2});
  ASSERT_TRUE(compiles_rightly(context, 1));
  std::atomic<std::int64_t> latest = 1;
  const auto keep_compiling = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(compiles_rightly(context, ++latest));
  };
  const std::jthread first(keep_compiling);
  const std::jthread second(keep_compiling);
  for (int round = 0; round < 10; ++round)
    ASSERT_EQ(in_child([&] { return compiles_rightly(context, latest); }), 0);
}

}  // namespace
}  // namespace spotweld::testing

#pragma once

// The benchmarks as hand-written C++, for this machine's CPU and on all its cores. They check nothing, and
// write into the caller's arrays.

#include <cstdint>
#include <thread>
#include <vector>

#include <sched.h>

#define PLAIN_API extern "C" __attribute__((visibility("default")))

inline int core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Calls `run(core, first, end)` on each core, with an equal share of `count`.
template <class Run>
void on_each_core(std::int64_t count, const Run& run) {
  const int cores = core_count();
  std::vector<std::jthread> threads;
  for (int core = 1; core < cores; ++core)
    threads.emplace_back(run, core, count * core / cores, count * (core + 1) / cores);
  run(0, 0, count / cores);
}

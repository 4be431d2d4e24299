#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/function.h>
#include <spotweld/host.h>

namespace spotweld {

enum class Device : std::uint8_t {
  cpu,
  interpreter,  ///< The plain, slow definition of the language. It compiles nothing, and has no memory limit.
  cuda,         ///< NVIDIA GPUs. What cannot run on one is an error.
  automatic,    ///< As `cuda`, but the CPU runs what a GPU cannot, and everything if there is no GPU.
};

/// How a CPU runs kernels. Results have the same bits in each.
enum class Tier : std::uint8_t {
  automatic,  ///< As `quick` at first, and in each faster tier once a kernel has the work to repay it.
  quick,      ///< As bytecode, which is ready at once and runs about twenty times slower.
  optimized,  ///< As vector code, for which LLVM takes 5 ms or more.
  baseline,   ///< As scalar code, which takes LLVM a quarter as long. Where lanes combine floats, as
              ///< `optimized`.
};

inline constexpr std::uint64_t kAllGpus = ~std::uint64_t{0};

struct GpuOptions {
  /// The GPUs to use, with bit i for the one that CUDA numbers i, or `kAllGpus`. 0 is an error.
  std::uint64_t devices = 1;
  /// The most bytes to hold on each. With 0, `Options::memory_limit` holds for each of them too.
  std::int64_t memory_limit = 0;
  /// The driver's library. If it is empty, SPOTWELD_CUDA_DRIVER names it, or else it is libcuda.so.1.
  std::filesystem::path driver;
  /// NVRTC's library. If it is empty, SPOTWELD_NVRTC names it, or else it is sought among pip's packages and
  /// in the CUDA toolkit.
  std::filesystem::path compiler;
};

struct CacheOptions {
  /// The most bytes of plans and machine code to keep for later calls. What a `Program` holds stays anyway.
  std::int64_t memory_limit = std::int64_t{128} << 20;
  /// Whether machine code is also kept on disk, for other contexts and processes. SPOTWELD_DISK_CACHE=false
  /// in the environment turns that off, unless `folder` is given.
  bool on_disk = true;
  /// If it is empty, SPOTWELD_CACHE_DIR names it, or else it is spotweld/code in the user's cache folder.
  std::filesystem::path folder;
  /// About the most bytes to keep there.
  std::int64_t disk_limit = std::int64_t{512} << 20;
};

/// Where working data go that do not fit the memory limit.
struct SpillOptions {
  /// If it is empty, TMPDIR names it, or else it is /var/tmp.
  std::filesystem::path folder;
  /// The most bytes to hold there at once. With 0, nothing spills. With none, only the disk is a limit.
  std::optional<std::int64_t> limit;
};

struct Options {
  Device device = Device::cpu;
  /// How many threads run loops, the caller's included. With 0, as many as the
  /// environment variable WELD_NUM_THREADS says, or else one for each core within the CPU quota.
  int threads = 0;
  /// The most bytes that results and working buffers may hold at once. With 0, four fifths of the machine's
  /// memory, or of the container's.
  std::int64_t memory_limit = 0;
  /// The optimiser's passes to run, or all of them.
  std::optional<std::vector<std::string>> passes;
  /// Where to write each program, plan and kernel as it is compiled. Nothing is written if it is empty.
  std::filesystem::path dump_folder;
  /// 128, 256 or 512. With 0, the widest vectors that the CPU has.
  int vector_bits = 0;
  /// All that `cudf` can call.
  Functions functions;
  GpuOptions gpu;
  CacheOptions cache;
  std::shared_ptr<Allocator> allocator;  ///< In place of the system's.
  std::shared_ptr<Scheduler> scheduler;  ///< In place of `threads`.
  SpillOptions spill;
  /// With none, the environment variable SPOTWELD_TIER names it, or else it is `automatic`.
  std::optional<Tier> tier;
  /// Whether machine code has names and unwind information, for `perf` and `gdb`. SPOTWELD_SYMBOLS=true in
  /// the environment also turns that on.
  bool symbols = false;
};

/// What a context has done since it was made.
struct Statistics {
  std::int64_t programs_planned = 0;
  std::int64_t kernels_compiled = 0;  ///< To bytecode, or straight to machine code.
  double compile_seconds = 0;         ///< Spent on both of the above.
  int most_threads = 0;               ///< The most threads that have worked on one loop.
  std::int64_t gpu_launches = 0;
  std::int64_t bytes_to_gpu = 0;  ///< Of vectors.
  std::int64_t bytes_from_gpu = 0;
  std::int64_t kernels_from_disk = 0;  ///< These are not among those compiled.
  std::int64_t cache_bytes = 0;        ///< What `CacheOptions::memory_limit` counts, as of now.
  std::int64_t bytes_spilled = 0;
  std::int64_t peak_bytes = 0;        ///< The most that `Options::memory_limit` has counted at once.
  std::int64_t kernels_promoted = 0;  ///< Those that have gone on from bytecode to LLVM.
};

/// The forms that a program takes on its way to machine code.
enum class Stage : std::uint8_t {
  ir,         ///< As it was given.
  optimized,  ///< After the passes.
  plan,       ///< The steps that the host takes, with the body of each loop.
  kernel,     ///< Each kernel in the imperative form that all targets share.
  llvm,
  assembly,
  dot,   ///< As it was given, drawn as a graph in the language of Graphviz.
  cuda,  ///< Each GPU kernel as CUDA C++.
  ptx,   ///< The same, compiled for sm_90. It needs NVRTC, but no GPU.
};

}  // namespace spotweld

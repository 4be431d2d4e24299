#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/function.h>

namespace spotweld {

enum class Device : std::uint8_t {
  cpu,
  interpreter,  ///< The plain, slow definition of the language. It compiles nothing, and has no memory limit.
  cuda,         ///< Refused, since there is no GPU back end.
};

struct Options {
  Device device = Device::cpu;
  /// How many threads run loops, the caller's included. With 1, none is started. With 0, as many as the
  /// environment variable WELD_NUM_THREADS says, or else one for each core.
  int threads = 0;
  /// The most bytes that results and working buffers may hold at once. With 0, there is no limit.
  std::int64_t memory_limit = 0;
  /// The optimiser's passes to run, or all of them.
  std::optional<std::vector<std::string>> passes;
  /// Where to write each program, plan and kernel as it is compiled. Nothing is written if it is empty.
  std::filesystem::path dump_folder;
  /// 128, 256 or 512. With 0, the widest vectors that the CPU has.
  int vector_bits = 0;
  /// All that `cudf` can call.
  Functions functions;
};

/// What a context has done since it was made.
struct Statistics {
  std::int64_t programs_planned = 0;
  std::int64_t kernels_compiled = 0;
  double compile_seconds = 0;  ///< Spent on both of the above.
  int most_threads = 0;        ///< The most threads that have worked on one loop.
};

/// The forms that a program takes on its way to machine code.
enum class Stage : std::uint8_t {
  ir,         ///< As it was given.
  optimized,  ///< After the passes.
  plan,       ///< The steps that the host takes, with the body of each loop.
  kernel,     ///< Each kernel in the imperative form that all targets share.
  llvm,
  assembly,
  dot,  ///< As it was given, drawn as a graph in the language of Graphviz.
};

}  // namespace spotweld

#pragma once

// How the runtime and a GPU kernel talk. A task is a warp, and a lane one of its threads. A kernel's one
// parameter is a struct of words: those of `Preamble`, and then its arguments, as compiler/kernel/ir/abi.h
// has them.

#include <cstdint>

#include "compiler/kernel/ir/abi.h"

namespace spotweld::compiler::cuda {

inline constexpr const char* kKernelName = "spotweld_kernel";

inline constexpr int kLanes = 32;
inline constexpr int kTasksPerBlock = 8;
inline constexpr int kThreadsPerBlock = kLanes * kTasksPerBlock;

enum Preamble : std::uint8_t {
  kReportAddress,
  kScratchAddress,  ///< Of the memory from which all tasks' arenas take their slabs.
  kScratchBytes,
  kArgumentsAddress,  ///< Where the arguments are, if they take more than `kMostDirectWords`.
  kPreambleWords,
};

/// Every driver passes 4 KB of parameters.
inline constexpr std::size_t kMostDirectWords = 496;

/// The words in which a kernel answers, which start as zeros. They are laid over a `TaskHeader`, whose
/// services a GPU has no use for, and the kernel's output follows them.
enum Report : std::uint8_t {
  /// If a task fails, the complement of (task << 32 | site), for the first that does.
  kFirstFailure,
  /// How many bytes of scratch were asked for. If there were not so many, any failure means nothing.
  kScratchWanted,
  kReportWords = offsetof(kernel::TaskHeader, goes_on) / sizeof(kernel::Word),
};

}  // namespace spotweld::compiler::cuda

#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "compiler/cuda/abi.h"
#include "runtime/cache/code_cache.h"
#include "runtime/cuda/device_memory.h"
#include "runtime/cuda/nvrtc.h"
#include "runtime/cuda/stream.h"
#include "runtime/pipeline/backend.h"
#include "runtime/pipeline/words.h"

namespace spotweld::runtime::cuda {

/// A kernel on one GPU.
struct GpuKernel : LoadedKernel {
  std::shared_ptr<const Module> module;
  std::vector<compiler::kernel::Site> sites;
  std::size_t argument_words = 0;
  std::size_t output_words = 0;
  bool uses_scratch = false;
  mutable std::atomic<std::int64_t> usual_scratch_bytes = 0;

  [[nodiscard]] std::int64_t bytes() const override { return module->bytes(); }
};

struct Launch {
  const GpuKernel* kernel = nullptr;
  Arguments arguments;
  std::int64_t blocks = 1;
  int threads = compiler::cuda::kLanes;
};

/// What some launches have answered.
class Report {
 public:
  struct Failure {
    std::int64_t task;  ///< Within the grid.
    std::size_t site;
  };

  /// That of the first task that failed.
  [[nodiscard]] std::optional<Failure> failure() const;
  /// What a diagnosing kernel has recorded, if it ran as one task.
  [[nodiscard]] compiler::kernel::TaskHeader diagnosis() const;
  [[nodiscard]] const compiler::kernel::Word* output() const {
    return words_.data() + compiler::cuda::kReportWords;
  }
  /// Holds all that the kernels allocated.
  [[nodiscard]] const Bytes& scratch() const { return scratch_; }
  [[nodiscard]] bool is_in_scratch(compiler::kernel::Word address) const;

 private:
  friend class Launcher;
  std::vector<compiler::kernel::Word> words_;
  Bytes scratch_;
  std::int64_t scratch_bytes_ = 0;
};

/// A GPU has no room for all that a kernel's tasks allocate. It may have for fewer tasks.
class NoScratch : public Error {
 public:
  using Error::Error;
};

/// The assembler may spill registers to fit more blocks on a multiprocessor. Then this asks it for fewer.
Nvrtc::Compiled compile_without_spills(const Nvrtc& compiler, const std::string& source, int architecture);

/// Compiles and launches kernels on one GPU. Any thread may use it.
class Launcher {
 public:
  /// All four must outlive it.
  Launcher(const Gpu& gpu, const Nvrtc& compiler, const DeviceMemory& memory, const Host& host)
      : gpu_(gpu),
        compiler_(compiler),
        memory_(memory),
        journal_(host.journal),
        modules_(host.code_folder, host.journal) {}

  /// Compiles each distinct source once.
  std::shared_ptr<const GpuKernel> load(compiler::kernel::Kernel kernel);
  /// A kernel that belongs to no step, and that `lower` gives if `name` is new. It lasts as long as the
  /// launcher.
  const GpuKernel& named(const std::string& name, const std::function<compiler::kernel::Kernel()>& lower);

  /// Runs them in order after `prepare`, and waits. Only the first may fail or allocate, and only the last
  /// has output. If the scratch runs out, all of it runs again with more.
  [[nodiscard]] Report run(
      std::span<const Launch> launches, const std::function<void(Stream&)>& prepare = [](Stream&) {}) const;

 private:
  [[nodiscard]] Report attempt(std::span<const Launch> launches, const std::function<void(Stream&)>& prepare,
                               std::int64_t scratch_bytes) const;

  const Gpu& gpu_;
  const Nvrtc& compiler_;
  const DeviceMemory& memory_;
  Journal& journal_;
  CodeCache<Module> modules_;
  OnceMap<std::string, GpuKernel> named_;
};

/// How many runs of `size` it takes to cover `count`.
inline std::int64_t runs_of(std::int64_t size, std::int64_t count) {
  return count / size + (count % size > 0 ? 1 : 0);
}

/// Work, shared out among the tasks of a grid.
struct Grid {
  std::int64_t share;  ///< For each task.
  std::int64_t blocks;

  /// A share is a multiple of `grain`.
  Grid(std::int64_t work, std::int64_t grain, std::int64_t most_tasks);
};

}  // namespace spotweld::runtime::cuda

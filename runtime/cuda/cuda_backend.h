#pragma once

#include <optional>
#include <string>

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime::cuda {

/// Why no GPU can be used with these options, if none can, in one line.
std::optional<std::string> why_unusable(const GpuOptions& options);

/// The back end that decides where each step runs: whole on the first GPU, in batches on all of them, or with
/// `Device::automatic` on `cpu`, which must outlive it. It looks for the GPUs at its first run.
std::unique_ptr<Backend> make_backend(const Options& options, Backend& cpu);

}  // namespace spotweld::runtime::cuda

#pragma once

#include <filesystem>
#include <vector>

#include "runtime/system/settings.h"

namespace spotweld::runtime::cuda {

/// The files that may be the NVRTC of CUDA `major`, best first: those of pip's packages, then the toolkit's.
/// A bare name stands for the loader's path.
std::vector<std::filesystem::path> nvrtc_candidates(const Installations& installations, int major);

}  // namespace spotweld::runtime::cuda

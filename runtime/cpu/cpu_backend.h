#pragma once

#include "runtime/cpu/kernel_cache.h"

namespace spotweld::runtime::cpu {

/// The back end that runs kernels on this machine's cores. What it is given must be in the host's memory.
/// `kernels` must outlive it.
std::unique_ptr<Backend> make_backend(KernelCache& kernels, const Host& host);

}  // namespace spotweld::runtime::cpu

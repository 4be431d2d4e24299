#pragma once

#include "compiler/cpu/target.h"
#include "runtime/backend.h"
#include "runtime/executor.h"

namespace spotweld::runtime::cpu {

/// The back end that runs kernels on this machine's cores. `journal` must outlive it.
std::unique_ptr<Backend> make_backend(compiler::cpu::Target target, std::unique_ptr<Executor> executor,
                                      std::int64_t memory_limit, Journal& journal);

}  // namespace spotweld::runtime::cpu

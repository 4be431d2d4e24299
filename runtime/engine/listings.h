#pragma once

// A plan's kernels as text, as they would be for packed inputs with 32-bit offsets.

#include <string>
#include <vector>

#include <spotweld/options.h>

#include "compiler/kernel/ir/kernel.h"
#include "compiler/plan/plan.h"

namespace spotweld::runtime {

struct Listed {
  std::string role;
  compiler::kernel::Kernel kernel;
};

/// For a GPU, those of the steps that it can run, with few keys for any builder that has a number of them.
std::vector<Listed> kernels_of(const compiler::Plan& plan, compiler::Machine machine);

/// `stage` is one of those after the plan, but for `dot`.
std::string list_kernels(const std::vector<Listed>& kernels, Stage stage, const Options& options);

}  // namespace spotweld::runtime

#pragma once

#include "compiler/kernel/ir/abi.h"
#include "compiler/kernel/ir/kernel.h"
#include "ir/core/type.h"

namespace spotweld::compiler::cuda {

/// Fills a dictionary's slots, so that each key's slot names the first row that has it. Its arguments are the
/// keys, each task's share of them, and how many slots a key may try before the kernel fails. Its state is
/// the slots, which start as zeros.
kernel::Kernel lower_table(const Type& key, const kernel::Layout& layout);

}  // namespace spotweld::compiler::cuda

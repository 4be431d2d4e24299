#pragma once

#include "compiler/cpu/target.h"
#include "compiler/kernel/ir/kernel.h"

namespace llvm {
class Function;
}

namespace spotweld::compiler::cpu {

/// Fills in `function`, a `kernel::Entry`, with the code of `kernel`, its lane loops widened for `target`.
void emit(const kernel::Kernel& kernel, const Target& target, llvm::Function& function);

}  // namespace spotweld::compiler::cpu

#pragma once

#include "compiler/kernel/ir/kernel.h"

namespace spotweld::compiler::kernel {

/// Gives each load its stride as a constant, if that comes from a local that only ever holds one value. A
/// vector in the state of an `iterate` has such a stride, and lanes would otherwise gather its elements.
void fold_constant_strides(Kernel& kernel);

}  // namespace spotweld::compiler::kernel

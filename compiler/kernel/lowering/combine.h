#pragma once

// A builder's combiner, on the scalars of flat values.

#include "compiler/kernel/ir/code.h"
#include "ir/core/type.h"

namespace spotweld::compiler::kernel {

Operands identities(Code& code, const ir::BuilderType& builder);
Operands combined(Code& code, const ir::BuilderType& builder, const Operands& left, const Operands& right);

/// What the builder gives for a `total`. Only a scanner still has a `finish` here.
Operands finished(Code& code, const ir::BuilderType& builder, const Operands& total);

}  // namespace spotweld::compiler::kernel

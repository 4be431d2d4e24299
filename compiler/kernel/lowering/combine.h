#pragma once

// A builder's combiner, on the scalars of flat values.

#include <optional>

#include "compiler/kernel/ir/code.h"
#include "ir/core/type.h"

namespace spotweld::compiler::kernel {

Operands identities(Code& code, const ir::BuilderType& builder);
Operands combined(Code& code, const ir::BuilderType& builder, const Operands& left, const Operands& right);

/// For a function of the form `if(condition, left, ...)`, that condition. Where it holds, `right` changes
/// nothing.
std::optional<Operand> keeps_left(Code& code, const ir::BuilderType& builder, const Operands& left,
                                  const Operands& right);

/// What the builder gives for a `total`. Only a scanner still has a `finish` here.
Operands finished(Code& code, const ir::BuilderType& builder, const Operands& total);

}  // namespace spotweld::compiler::kernel

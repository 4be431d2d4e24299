#pragma once

// Maths functions that are written into the kernel, since that is several times as fast as calling SLEEF.
// They take scalars or vectors, have no branch, and give a lane the same bits wherever it is.

#include "compiler/cpu/instructions.h"

namespace spotweld::compiler::cpu {

/// Within 3 ulps.
llvm::Value* inline_tanh(Instructions& code, llvm::Value* x);

/// Within 1 ulp.
llvm::Value* inline_log1p(Instructions& code, llvm::Value* x);

/// Within 1 ulp, and exact if the power is a float.
llvm::Value* inline_pow(Instructions& code, llvm::Value* x, llvm::Value* y);

}  // namespace spotweld::compiler::cpu

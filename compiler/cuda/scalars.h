#pragma once

// The language's arithmetic as CUDA C++ expressions, with no undefined behaviour. An operand is a name or a
// literal, and may be written more than once.

#include <string>

#include "ir/core/operators.h"

namespace spotweld::compiler::cuda {

std::string literal_text(ir::Scalar value);
std::string unary_text(ir::UnaryOp op, ScalarKind kind, const std::string& x);
std::string binary_text(ir::BinaryOp op, ScalarKind kind, const std::string& x, const std::string& y);
std::string cast_text(ScalarKind from, ScalarKind to, const std::string& x);
std::string bitcast_text(ScalarKind to, const std::string& x);

/// `op` as a lambda.
std::string combiner_text(ir::BinaryOp op, ScalarKind kind);
/// A call that combines `x` into what `pointer` points at.
std::string atomic_text(ir::BinaryOp op, ScalarKind kind, const std::string& pointer, const std::string& x);

}  // namespace spotweld::compiler::cuda

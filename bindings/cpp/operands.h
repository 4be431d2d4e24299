#pragma once

// What the operations on elements share: repeating over arrays, and giving C++ numbers a type.

#include <optional>
#include <string_view>

#include <spotweld/operands.h>

#include "bindings/cpp/access.h"
#include "ir/analysis/constants.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/literals.h"

namespace spotweld::detail {

/// The type of `operand`, or of its elements, where that is not null.
const Type& payload_type(const AnyLazy& operand);

/// Applies `function` to the operands, or if some are vectors, to each of their positions.
AnyLazy broadcast(ir::Exprs operands, const ir::ops::NaryFunction& function);
AnyLazy broadcast(const AnyLazy& operand, const ir::UnaryFunction& function);

/// `argument` as what it stands for beside `other`, if it is a constant and `other` is logical.
Argument adopted(const Argument& argument, const AnyLazy& other, ir::ops::Role role);

/// A flat value as another type, with no rounding.
Value convert_constant(const Value& value, const Type& type);

/// The key of `type` that equals the time or decimal `key`, or nothing if there is none. A timestamp with no
/// zone is in UTC if `type` has one. Any other `key` stays as it is.
std::optional<Value> logical_key(const Value& key, const Type& type);

/// The kind to which two numbers are promoted. Nothing, unless both are numbers.
std::optional<ScalarKind> promote(std::string_view operation, const Argument& left, const Argument& right);

/// The arguments, with a C++ number in `kind`. A lazy one is left to be cast element by element.
ir::Exprs operands_in(std::string_view operation, std::optional<ScalarKind> kind, const Argument& left,
                      const Argument& right, ir::ops::Role role);

/// Broadcasts `function` over two operands that are cast to `kind`, if there is one.
AnyLazy broadcast_in(std::string_view operation, std::optional<ScalarKind> kind, const Argument& left,
                     const Argument& right, ir::ops::Role role, const ir::BinaryFunction& function);

/// `value` coerced to `type`, once its C++ numbers have the types of their places there.
ir::Expr conform(std::string_view operation, const ir::Expr& value, const Type& type);

}  // namespace spotweld::detail

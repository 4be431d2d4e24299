#pragma once

// What is known of a node's value while its graph is being built.

#include <optional>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// The data of an input that is not deferred. Null for any other node.
const Value* held_value(const Expr& expr);

/// The value of a literal, or of an input of a scalar type.
std::optional<Scalar> known_scalar(const Expr& expr);

/// The value of literals and of data on hand, and of the structs and vectors that are written out of them.
std::optional<Value> known_value(const Expr& expr);

/// Whether `kind` holds `number` exactly, or is a float that holds it without overflow.
bool fits(Scalar number, ScalarKind kind);

/// A node with the value of `expr` that costs nothing to evaluate a second time, and uses up no stream.
std::optional<Expr> value_at_hand(const Expr& expr);

/// The same for the offsets of a vector of vectors whose elements need not be at hand.
std::optional<Expr> offsets_at_hand(const Expr& vectors);

}  // namespace spotweld::ir

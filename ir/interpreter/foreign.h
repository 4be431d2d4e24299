#pragma once

// Calling the host's functions.

#include <span>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// Throws unless each function can be called as it is declared.
void check_functions(const Functions& functions);

/// Gives each `cudf` its address. Throws if one is not among `functions`, or has other types there.
Lambda link(const Lambda& program, const Functions& functions);

/// Calls `function` with its arguments' addresses, and then its result's.
void call_with_pointers(Function::Address function, std::span<void* const> pointers);

/// Calls a linked function, slowly.
Value call_foreign(const Extern& call, std::span<const Value> arguments);

}  // namespace spotweld::ir

#pragma once

#include "bindings/c/handles.h"

namespace spotweld::c {

/// A function of the language, or an operation, by its name.
AnyLazy call(const std::string& name, std::span<spotweld_node* const> arguments);

/// Nothing, if no operation has that name.
std::optional<AnyLazy> call_operation(const std::string& name, std::span<spotweld_node* const> arguments);

}  // namespace spotweld::c

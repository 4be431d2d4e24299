#pragma once

#include "bindings/c/handles.h"

namespace spotweld::c {

/// An operation of the registry, by its name.
AnyLazy call(const std::string& name, std::span<spotweld_node* const> arguments);

}  // namespace spotweld::c

#pragma once

// From text to `Syntax`. Annotations are checked here, and then dropped.

#include <string_view>

#include "ir/text/syntax.h"

namespace spotweld::ir::text {

/// Type aliases and macros, and then an expression.
ProgramSyntax read_program(std::string_view source);
/// Type aliases and macros, and then a type.
ProgramSyntax read_type(std::string_view source);

}  // namespace spotweld::ir::text

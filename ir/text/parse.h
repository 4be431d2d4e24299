#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// For a host that knows a program's arguments before it reads the program, as SQL does.
struct ParseOptions {
  /// A parameter with no type takes that of its argument. An expression is a function of `a`, `b`, `c` and so
  /// on.
  std::size_t argument_count = 0;
  std::function<Type(std::size_t)> argument_type;
  /// Numbers of different types mix. Outside `wrapping(...)`, the integer arithmetic that the text itself
  /// spells fails on overflow. The code inside operations does not change.
  bool has_sql_numbers = false;
};

/// Reads and verifies a program: a function with typed parameters, or an expression, which takes none.
/// Some operations put tables in it, as inputs, which `lift_inputs` makes parameters of.
Lambda parse(std::string_view source);
Lambda parse(std::string_view source, const ParseOptions& options);

}  // namespace spotweld::ir

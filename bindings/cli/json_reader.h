#pragma once

#include <string_view>

#include <spotweld/context.h>

namespace spotweld::cli {

/// Reads JSON as a value of the parameter's type. Vectors and structs are arrays, a dictionary is an array of
/// [key, value] pairs, and a float may be NaN, Infinity or -Infinity. A failure is an `Error` that names the
/// place, such as "points[3][0]".
[[nodiscard]] Value read_json(std::string_view text, const Program::Parameter& parameter,
                              const Context& context);

}  // namespace spotweld::cli

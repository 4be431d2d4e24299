#pragma once

#include <string_view>

#include <spotweld/context.h>

namespace spotweld::cli {

/// Reads JSON as a value of the parameter's type, in the forms that docs/command-line.md lists. A failure is
/// an `Error` that names the place, such as "points[3].x".
[[nodiscard]] Value read_json(std::string_view text, const Program::Parameter& parameter);

}  // namespace spotweld::cli

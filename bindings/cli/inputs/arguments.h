#pragma once

#include <string>
#include <vector>

#include <spotweld/context.h>

namespace spotweld::cli {

/// Parameters as a program declares them, such as "|v: vec[i32], k: i32|".
[[nodiscard]] std::string declaration_of(const std::vector<Program::Parameter>& parameters);

/// Reads one NAME=JSON or NAME=@FILE.npy for each parameter. A name that is missing, unknown or repeated is a
/// `UsageError`.
[[nodiscard]] std::vector<Value> read_arguments(const std::vector<std::string>& assignments,
                                                const std::vector<Program::Parameter>& parameters,
                                                const Context& context);

}  // namespace spotweld::cli

#pragma once

#include <string>
#include <string_view>

namespace spotweld::cli {

/// Writes to standard output at once. Throws if that fails.
void print(std::string_view text);

/// Writes "spotweld: message" as a line of standard error.
void notify(std::string_view message);

/// Whether writing to `path` would write to standard output.
[[nodiscard]] bool is_standard_output(const std::string& path);

/// The start of a user's text, in quotes, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace spotweld::cli

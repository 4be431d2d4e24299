#pragma once

#include <string>
#include <string_view>

#include <spotweld/error.h>

namespace spotweld::cli {

constexpr std::string_view kNoMemory = "the system has no more memory to give";

/// Writes to standard output at once. Throws if that fails.
void print(std::string_view text);

/// Writes to standard error as it is.
void print_aside(std::string_view text);

/// Writes "spotweld: message" as a line of standard error.
void notify(std::string_view message);

/// Whether writing to `path` would write to standard output.
[[nodiscard]] bool is_standard_output(const std::string& path);

/// Whether a byte of UTF-8 is not the first of its character.
constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// The start of a user's text, in quotes, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// What an error says after the name of its operation.
[[nodiscard]] std::string message_of(const Error& error);

}  // namespace spotweld::cli

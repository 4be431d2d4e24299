#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace spotweld::ir::text {

/// Where `offset` is in `source`, as in "line 2, column 5".
std::string position_of(std::string_view source, std::size_t offset);

/// Two more lines for a message: the line of `offset`, and a caret under it.
std::string excerpt_at(std::string_view source, std::size_t offset);

/// Throws `invalid_program` with the position, the message, the excerpt, and then `notes`.
[[noreturn]] void fail_at(std::string_view source, std::size_t offset, const std::string& message,
                          const std::string& notes = "");

}  // namespace spotweld::ir::text

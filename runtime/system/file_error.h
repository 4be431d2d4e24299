#pragma once

// How readers and writers fail. `file` is the name that the user knows the file by.

#include <cstdint>
#include <new>
#include <string>
#include <string_view>

#include <spotweld/error.h>

namespace spotweld::io {

/// Throws "file: message".
[[noreturn]] void fail(const std::string& file, const std::string& message,
                       ErrorCode code = ErrorCode::invalid_value);

/// Throws "file: line 7: message", with the line as the error's position.
[[noreturn]] void fail_at_line(const std::string& file, std::int64_t line, const std::string& message,
                               ErrorCode code = ErrorCode::invalid_value);

/// Throws "file: cannot action: what `errno` says".
[[noreturn]] void fail_from_errno(const std::string& file, std::string_view action);

/// `text` in quotes, cut short and with all but printable ASCII escaped, so that it is safe in a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// Calls `work`, and reports a failed allocation as an `Error`.
template <class Work>
auto naming_memory_failure(const std::string& file, Work&& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail(file, "the contents do not fit in memory", ErrorCode::out_of_memory);
  }
}

}  // namespace spotweld::io

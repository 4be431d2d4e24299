#include "runtime/system/file_error.h"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

namespace spotweld::io {

void fail(const std::string& file, const std::string& message, ErrorCode code) {
  throw Error(code, file, message);
}

void fail_at_line(const std::string& file, std::int64_t line, const std::string& message, ErrorCode code) {
  throw Error(code, file, fmt::format("line {}: {}", line, message), line);
}

void fail_from_errno(const std::string& file, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  fail(file, fmt::format("cannot {}: {}", action, cause), ErrorCode::io);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = "'";
  for (const unsigned char byte : text.substr(0, kLongest)) {
    if (byte >= ' ' && byte <= '~') {
      shown += static_cast<char>(byte);
    } else {
      shown += byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
    }
  }
  return shown + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace spotweld::io

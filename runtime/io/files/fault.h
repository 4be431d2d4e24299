#pragma once

// Codecs and parsers see bytes, and not the files that those came from.

#include <stdexcept>
#include <string>

#include <spotweld/error.h>

namespace spotweld::io {

/// An error that has yet to be given its file's name.
struct Fault : std::runtime_error {
  explicit Fault(const std::string& message, ErrorCode error_code = ErrorCode::invalid_value)
      : std::runtime_error(message), code(error_code) {}
  ErrorCode code;
};

}  // namespace spotweld::io

#pragma once

#include <cstdint>
#include <string>

#include <spotweld/error.h>

namespace spotweld::runtime {

/// A lack of the host's memory. An allocation does not know what it is for, so the step that catches this
/// throws it again under its own name.
class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(const std::string& message, const std::string& operation = "allocate")
      : Error(ErrorCode::out_of_memory, operation, message) {}

  [[nodiscard]] OutOfMemory named(const std::string& name) const {
    return OutOfMemory(what() + operation().size() + 2, name);
  }
};

/// Such as "300 bytes" or "1.074 GB".
std::string in_units(std::int64_t bytes);

}  // namespace spotweld::runtime

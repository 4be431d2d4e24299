#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include <spotweld/export.h>

namespace spotweld {

enum class ErrorCode : std::uint8_t {
  invalid_program,   ///< Text that does not parse, or a misused name or builder.
  type_mismatch,     ///< An operand or an argument has the wrong type.
  invalid_value,     ///< The types are right and the data is not.
  out_of_range,      ///< An index or a position lies outside its bounds.
  missing_key,       ///< A key or an id is absent.
  division_by_zero,  ///< An integer was divided by zero.
  overflow,          ///< Checked arithmetic has a result that its type cannot hold.
  out_of_memory,     ///< The memory limit was reached, or the system refused.
  io,                ///< A file cannot be opened, read or written.
  unsupported,       ///< A valid request that this build or this machine cannot serve.
  internal,          ///< A fault in Spotweld.
  cancelled,         ///< The host stopped the call. See `Control`.
  deadline_exceeded,
};

/// Everything that Spotweld throws. `what()` reads "operation: message".
class SPOTWELD_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, std::string operation, const std::string& message,
        std::optional<std::int64_t> position = std::nullopt);

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  /// The operation that failed, or the file that could not be read.
  [[nodiscard]] const std::string& operation() const noexcept { return operation_; }
  /// The lowest offending position in the input, where the failure has one.
  [[nodiscard]] std::optional<std::int64_t> position() const noexcept { return position_; }

 private:
  ErrorCode code_;
  std::string operation_;
  std::optional<std::int64_t> position_;
};

}  // namespace spotweld

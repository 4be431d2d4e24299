#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <spotweld/error.h>

#include "ir/core/scalar.h"

namespace spotweld::ir {

/// One way in which a running program can fail.
struct Failure {
  ErrorCode code = ErrorCode::invalid_value;
  std::string operation;
  /// `{0}` to `{9}` stand for details, and `{position}` for the index of the outermost running loop.
  /// `{text 0}` quotes a string whose length is that detail, and whose first bytes are those after it.
  std::string message;
  bool operator==(const Failure&) const = default;
};

inline constexpr std::size_t kMaxDetails = 10;

/// Throws the `Error` for `failure`. A position that the message does not place is added at its end.
[[noreturn]] void raise(const Failure& failure, std::span<const Scalar> details,
                        std::optional<std::int64_t> position);

/// Whether a program can fail so by itself, whatever its host and its machine do.
constexpr bool is_failure_of_program(ErrorCode code) { return code <= ErrorCode::overflow; }

/// Such a code's name in IR text.
std::string_view name_of(ErrorCode code);
std::optional<ErrorCode> find_error_code(std::string_view name);

// The failures of the language's own constructs, worded once for every back end.
namespace failures {
Failure lookup();                       ///< Details: the index, the length.
Failure index();                        ///< Details: the index, the extent.
Failure division();                     ///< No details.
Failure slice();                        ///< Details: the start, the size, the length.
Failure zip();                          ///< Details: two lengths.
Failure range();                        ///< Details: the start, the end, the stride.
Failure offsets();                      ///< Details: an offset, the one before it, the number of values.
Failure no_offsets();                   ///< No details.
Failure group_count();                  ///< Details: the count.
Failure key(std::string_view builder);  ///< Details: the key, the number of keys.
Failure foreign_vector(std::string_view function);  ///< No details.
}  // namespace failures

}  // namespace spotweld::ir

#include "ir/core/error.h"

#include <utility>

namespace spotweld {

Error::Error(ErrorCode code, std::string operation, const std::string& message,
             std::optional<std::int64_t> position)
    : std::runtime_error(operation + ": " + message),
      code_(code),
      operation_(std::move(operation)),
      position_(position) {}

void internal_error(std::string_view what) {
  throw Error(ErrorCode::internal, "internal error", std::string(what));
}

}  // namespace spotweld

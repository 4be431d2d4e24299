#pragma once

#include <string_view>

#include <spotweld/error.h>

namespace spotweld {

/// Reports a fault in Spotweld itself, as opposed to a user's mistake.
[[noreturn]] void internal_error(std::string_view what);

/// Throws an internal error unless `holds`.
inline void ensure(bool holds, std::string_view what) {
  if (!holds) internal_error(what);
}

}  // namespace spotweld

#pragma once

// Codecs and parsers see bytes, and not the files that those came from.

#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/io/zarr/store/store.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {

/// An error that has yet to be given its file's name.
struct Fault : std::runtime_error {
  explicit Fault(const std::string& message, ErrorCode error_code = ErrorCode::invalid_value)
      : std::runtime_error(message), code(error_code) {}
  ErrorCode code;
};

/// Refuses something that zarr has and Spotweld lacks, such as ("codec", "lzma").
[[noreturn]] inline void refuse(const std::string& what, std::string_view name) {
  throw Fault("the " + what + " " + excerpt(name) + " is not supported", ErrorCode::unsupported);
}

/// Calls `work`, and reports a `Fault` or a failed allocation as an `Error` about the file `key`.
template <class Work>
auto naming_faults(const Store& store, std::string_view key, const Work& work) {
  try {
    return work();
  } catch (const Fault& fault) {
    fail(store.name(key), fault.what(), fault.code);
  } catch (const std::bad_alloc&) {
    fail(store.name(key), "the contents do not fit in memory", ErrorCode::out_of_memory);
  }
}

}  // namespace spotweld::io::zarr

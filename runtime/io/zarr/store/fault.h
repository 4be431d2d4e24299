#pragma once

#include <new>
#include <string>
#include <string_view>

#include "runtime/io/files/fault.h"
#include "runtime/io/zarr/store/store.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {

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

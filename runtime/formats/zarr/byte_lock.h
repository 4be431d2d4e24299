#pragma once

#include <cstdint>
#include <string>

#include "runtime/formats/descriptor.h"
#include "runtime/formats/zarr/store.h"

namespace spotweld::formats::zarr {

/// A lock on one byte of a file, which is created if need be and stays empty. The lock belongs to its own
/// opening of the file, and not to the process, so that it also works between threads.
class ByteLock {
 public:
  ByteLock(const std::string& path, std::int64_t byte, Hold hold);
  ~ByteLock();

 private:
  Descriptor file_;
};

}  // namespace spotweld::formats::zarr

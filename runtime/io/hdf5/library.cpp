#include "runtime/io/hdf5/library.h"

#include <string>

#include <fmt/core.h>

#include "runtime/io/files/fault.h"
#include "runtime/system/fork.h"

namespace spotweld::io::hdf5 {
namespace {

runtime::Mutex library_mutex;
thread_local int lock_depth = 0;

herr_t note_innermost(unsigned depth, const H5E_error2_t* error, void* cause) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
  return 0;
}

}  // namespace

LibraryLock::LibraryLock() {
  if (lock_depth++ > 0) return;
  library_mutex.lock();
  H5Eget_auto2(H5E_DEFAULT, &hosts_printer_, &hosts_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

LibraryLock::~LibraryLock() {
  if (--lock_depth > 0) return;
  H5Eclear2(H5E_DEFAULT);
  H5Eset_auto2(H5E_DEFAULT, hosts_printer_, hosts_data_);
  library_mutex.unlock();
}

void refuse_call(std::string_view action) {
  std::string cause = "it gives no cause";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &cause);
  for (char& letter : cause) {
    if (letter < ' ' || letter > '~') letter = '?';
  }
  throw Fault(fmt::format("cannot {} (HDF5: {})", action, cause));
}

Handle::~Handle() {
  if (id_ < 0) return;
  const LibraryLock lock;
  H5Idec_ref(id_);
}

}  // namespace spotweld::io::hdf5

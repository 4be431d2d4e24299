#pragma once

// Strings of no fixed length lie in a file's global heap. libhdf5 trusts that heap, and crashes if it is
// damaged, so it gives us only each string's place, and we read the heap. Failures are `Fault`s.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/io/hdf5/storage.h"

namespace spotweld::io::hdf5 {

/// Has the library read all the items of a dataset or an attribute into a buffer, as a datatype.
using ReadAs = std::function<herr_t(hid_t, void*)>;

/// The caller holds the library's lock.
std::vector<std::string> read_heap_strings(const Storage& storage, std::int64_t count, const ReadAs& read);

}  // namespace spotweld::io::hdf5

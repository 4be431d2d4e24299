#pragma once

// Between HDF5's datatypes and ours. The caller holds the library's lock, and failures are `Fault`s.

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "runtime/io/hdf5/heap_strings.h"
#include "runtime/io/zarr/metadata/metadata.h"

namespace spotweld::io::hdf5 {

using zarr::Extents;
using zarr::Field;

/// A number or a string. As in h5py, an enum of FALSE and TRUE is a bool. Throws for any other type.
Field field_of(hid_t type);
/// The datatype in which h5py stores a scalar, an f16 or a string.
Handle datatype_of(const Type& type);

Extents shape_of(hid_t space);
Handle space_of(const Extents& shape);

/// Strings in UTF-8, or packed numbers in this machine's byte order.
using Items = std::variant<std::vector<std::string>, std::vector<std::byte>>;

/// `count` items of the datatype `type`.
Items read_items(const Storage& storage, hid_t type, std::int64_t count, const ReadAs& read);

}  // namespace spotweld::io::hdf5

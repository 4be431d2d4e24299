#pragma once

#include <spotweld/formats.h>

#include "runtime/io/files/byte_source.h"
#include "runtime/io/numpy/npy_dtype.h"

namespace spotweld::io {

/// Reads an .npy stream of numbers.
[[nodiscard]] DenseArray parse_npy(ByteSource& source);

/// Elements of a dtype that has an `item_type_of`, as the numbers that store them.
struct NpyItems {
  Dtype dtype;
  DenseArray stored;
};
[[nodiscard]] NpyItems parse_npy_items(ByteSource& source);

/// Reads an .npy stream of numbers or strings. Strings, of characters or of bytes, give a list if the array
/// has one dimension and a single string if it has none.
[[nodiscard]] NpzMember parse_npy_member(ByteSource& source);

}  // namespace spotweld::io

#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/files/byte_source.h"

namespace spotweld::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The character that starts a dtype in this machine's byte order.
inline constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// What precedes the elements of an .npy file.
struct NpyHeader {
  std::string dtype;  ///< As NumPy spells it: "<f8", "|b1", "<U12".
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Reads a header of version 1, 2 or 3, and leaves `source` at the first element. Refuses structured dtypes.
[[nodiscard]] NpyHeader read_npy_header(ByteSource& source);

/// The header's bytes in version 1, padded so that the elements are aligned. Requires at most 64 dimensions.
[[nodiscard]] std::string format_npy_header(const NpyHeader& header);

}  // namespace spotweld::io

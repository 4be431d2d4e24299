#pragma once

#include <span>
#include <string>
#include <vector>

#include <spotweld/formats.h>
#include <spotweld/type.h>

namespace spotweld::io {

/// The bytes of an .npy file: `owned`, then `borrowed`, which points into the array that was encoded.
struct EncodedNpy {
  std::string owned;
  std::span<const char> borrowed;
};

/// `file` is for errors: a shape that no array can have, absent data, or a string that is not UTF-8.
[[nodiscard]] EncodedNpy encode_npy(const std::string& file, const DenseArray& array);
[[nodiscard]] EncodedNpy encode_npy(const std::string& file, const std::vector<std::string>& strings);
[[nodiscard]] EncodedNpy encode_npy(const std::string& file, const std::string& bytes);

/// As `write_npy`, for the numbers that store elements of a type that has a `dtype_name`.
void write_npy_items(const std::filesystem::path& path, const Type& item, const DenseArray& stored);

}  // namespace spotweld::io

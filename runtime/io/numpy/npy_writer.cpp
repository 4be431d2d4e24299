#include "runtime/io/numpy/npy_writer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/numpy/npy_dtype.h"
#include "runtime/io/numpy/npy_header.h"
#include "runtime/system/file_error.h"
#include "runtime/system/output_file.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

EncodedNpy encode_items(const std::string& file, const Type& item, const DenseArray& array) {
  constexpr std::size_t kNumpyRankLimit = 64;
  const auto size = byte_count(array.shape, size_of(array.kind));
  if (!size || array.shape.size() > kNumpyRankLimit) {
    fail(file, fmt::format("an .npy array cannot have the shape ({})", fmt::join(array.shape, ", ")));
  }
  if (*size > 0 && !array.data) fail(file, "the array has a shape but no data");
  return {format_npy_header({.dtype = dtype_name(item), .shape = array.shape}),
          {static_cast<const char*>(array.data.get()), static_cast<std::size_t>(*size)}};
}

}  // namespace

EncodedNpy encode_npy(const std::string& file, const DenseArray& array) {
  return encode_items(file, array.kind, array);
}

EncodedNpy encode_npy(const std::string& file, const std::vector<std::string>& strings) {
  std::vector<std::u32string> decoded;
  std::size_t width = 1;
  for (const std::string& text : strings) {
    auto codes = decode_utf8(text);
    if (!codes) fail(file, fmt::format("string {}, {}, is not UTF-8", decoded.size(), excerpt(text)));
    width = std::max(width, codes->size());
    decoded.push_back(std::move(*codes));
  }
  std::string bytes =
      format_npy_header({.dtype = fmt::format("{}U{}", kNativeOrder, width), .shape = {std::ssize(strings)}});
  bytes.reserve(bytes.size() + strings.size() * width * sizeof(char32_t));
  for (const std::u32string& codes : decoded) {
    bytes.append(reinterpret_cast<const char*>(codes.data()), codes.size() * sizeof(char32_t));
    bytes.append((width - codes.size()) * sizeof(char32_t), '\0');
  }
  return {std::move(bytes)};
}

EncodedNpy encode_npy(const std::string& /*file*/, const std::string& bytes) {
  // NumPy has no strings of width zero, and stores an empty one as its padding.
  if (bytes.empty()) return {format_npy_header({.dtype = "|S1"}) + '\0'};
  return {format_npy_header({.dtype = fmt::format("|S{}", bytes.size())}), bytes};
}

void write_npy_items(const std::filesystem::path& path, const Type& item, const DenseArray& stored) {
  const EncodedNpy encoded = encode_items(path.string(), item, stored);
  OutputFile output(path, OutputFile::Access::sequential);
  output.write(encoded.owned);
  output.write(encoded.borrowed);
  output.commit();
}

}  // namespace spotweld::io

void spotweld::write_npy(const std::filesystem::path& path, const DenseArray& array) {
  io::write_npy_items(path, array.kind, array);
}

#include "runtime/io/numpy/npy_reader.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "ir/data/value.h"
#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/input_file.h"
#include "runtime/io/numpy/npy_dtype.h"
#include "runtime/io/numpy/npy_header.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

ArrayBuilder read_elements(ByteSource& source, const NpyHeader& header, std::int64_t item_size) {
  const auto total = byte_count(header.shape, item_size);
  if (!total) fail(source.name(), fmt::format("the shape ({}) is too large", fmt::join(header.shape, ", ")));
  ArrayBuilder elements;
  for (std::int64_t done = 0; done < *total;) {
    constexpr std::int64_t kStep = std::int64_t{1} << 22;
    const std::span<char> block = elements.extend(std::min(*total - done, kStep));
    const std::size_t count = source.read(block);
    done += static_cast<std::int64_t>(count);
    if (count < block.size()) {
      fail(source.name(), fmt::format("the data is truncated: it has {} of {} bytes", done, *total));
    }
  }
  // Gzip and zip verify their checksums only on reaching the end.
  std::string beyond(kBlockSize, '\0');
  while (source.read(beyond) > 0) continue;
  return elements;
}

void swap_bytes(std::span<char> bytes, std::size_t unit) {
  for (auto first = bytes.begin(); first != bytes.end(); first += unit) std::reverse(first, first + unit);
}

template <class T>
ArrayBuilder to_c_order(ArrayBuilder fortran, const std::vector<std::int64_t>& shape) {
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  std::vector<std::int64_t> index(shape.size(), 0);
  std::int64_t offset = 0;
  ArrayBuilder reordered;
  for (std::size_t left = fortran.bytes().size() / sizeof(T); left > 0; --left) {
    reordered.append(fortran.at<T>(offset));
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return reordered;
}

DenseArray read_stored(ByteSource& source, const NpyHeader& header, const Dtype& dtype, ScalarKind kind) {
  ArrayBuilder elements = read_elements(source, header, dtype.width);
  if (dtype.is_swapped) swap_bytes(elements.bytes(), dtype.width);
  // NumPy takes any non-zero byte for true, but a C++ bool must be 0 or 1.
  if (kind == ScalarKind::boolean) {
    for (char& byte : elements.bytes()) byte = byte != 0;
  }
  if (header.fortran_order && header.shape.size() > 1 && !elements.bytes().empty()) {
    elements = dispatch(kind, [&]<class T>(T) { return to_c_order<T>(std::move(elements), header.shape); });
  }
  return std::move(elements).finish(kind, header.shape);
}

DenseArray read_numbers(ByteSource& source, const NpyHeader& header, const Dtype& dtype) {
  const auto kind = scalar_kind_of(dtype);
  if (!kind) refuse_dtype(source.name(), header.dtype);
  return read_stored(source, header, dtype, *kind);
}

NpzMember read_strings(ByteSource& source, const NpyHeader& header, const Dtype& dtype) {
  if (header.shape.size() > 1) {
    fail(source.name(), fmt::format("strings in {} dimensions are not supported", header.shape.size()),
         ErrorCode::unsupported);
  }
  const bool is_unicode = dtype.letter == 'U';
  const std::int64_t item_size = is_unicode ? std::int64_t{4} * dtype.width : dtype.width;
  ArrayBuilder elements = read_elements(source, header, item_size);
  std::vector<std::string> strings;
  for (auto rest = elements.bytes(); !rest.empty(); rest = rest.subspan(item_size)) {
    const std::string_view item(rest.data(), item_size);
    std::string text(is_unicode ? "" : item);
    if (const auto code = is_unicode ? append_utf32(text, item, dtype.is_swapped) : std::nullopt)
      fail(source.name(), fmt::format("a string holds {:#x}, which is not a character", +*code));
    strings.emplace_back(text, 0, text.find_last_not_of('\0') + 1);
  }
  if (header.shape.empty()) return std::move(strings.front());
  return strings;
}

}  // namespace

DenseArray parse_npy(ByteSource& source) {
  const NpyHeader header = read_npy_header(source);
  return read_numbers(source, header, parse_dtype(source.name(), header.dtype));
}

NpyItems parse_npy_items(ByteSource& source) {
  const NpyHeader header = read_npy_header(source);
  const Dtype dtype = parse_dtype(source.name(), header.dtype);
  const std::optional<Type> item = item_type_of(dtype);
  if (!item) refuse_dtype(source.name(), header.dtype);
  return {dtype, read_stored(source, header, dtype, ir::stored_kind(*item))};
}

NpzMember parse_npy_member(ByteSource& source) {
  const NpyHeader header = read_npy_header(source);
  const Dtype dtype = parse_dtype(source.name(), header.dtype);
  if (dtype.letter == 'U' || dtype.letter == 'S') return read_strings(source, header, dtype);
  return read_numbers(source, header, dtype);
}

}  // namespace spotweld::io

spotweld::DenseArray spotweld::read_npy(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    return io::parse_npy(input);
  });
}

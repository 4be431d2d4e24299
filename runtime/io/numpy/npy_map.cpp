// Uses the elements of an .npy file where they lie.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <spotweld/formats.h>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/mapped_file.h"
#include "runtime/io/numpy/npy_dtype.h"
#include "runtime/io/numpy/npy_header.h"
#include "runtime/io/numpy/npy_reader.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

class MappedBytes final : public ByteSource {
 public:
  MappedBytes(std::string name, std::string_view bytes) : ByteSource(std::move(name)), rest_(bytes) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(count);
    return count;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// NumPy takes any non-zero byte for true, so bools would have to be read to be trusted.
std::optional<DenseArray> in_place(const std::string& name, const MappedFile& file) {
  MappedBytes bytes(name, file.bytes);
  const NpyHeader header = read_npy_header(bytes);
  const Dtype dtype = parse_dtype(name, header.dtype);
  const auto kind = scalar_kind_of(dtype);
  const auto size = byte_count(header.shape, dtype.width);
  const std::string_view elements = bytes.rest();
  const bool is_usable = kind && kind != ScalarKind::boolean && !dtype.is_swapped &&
                         (!header.fortran_order || header.shape.size() < 2) && size &&
                         *size <= std::ssize(elements) &&
                         reinterpret_cast<std::uintptr_t>(elements.data()) % dtype.width == 0;
  if (!is_usable) return std::nullopt;
  return DenseArray{*kind, header.shape, {file.owner, elements.data()}};
}

}  // namespace
}  // namespace spotweld::io

spotweld::DenseArray spotweld::map_npy(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    if (input.is_plain_file() && !input.peek(1).empty()) {
      if (auto array = io::in_place(input.name(), io::map_file(input))) return std::move(*array);
    }
    return io::parse_npy(input);
  });
}

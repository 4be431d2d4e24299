#include "bindings/cpp/evaluation/output_buffers.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include <fmt/format.h>

#include "runtime/io/arrow/validity.h"

namespace spotweld::detail {
namespace {

constexpr const char* kOutputBuffers = "output buffers";

void copy_scalars(const ir::Chunk& from, std::byte* to) {
  const std::int64_t size = size_of(from.column.kind);
  if (from.column.data == to || from.length == 0) return;
  if (from.column.is_packed())
    return static_cast<void>(std::memcpy(to, from.column.data, from.length * size));
  for (std::int64_t i = 0; i < from.length; ++i) {
    const ir::Scalar scalar = from.column.at(i);
    std::memcpy(to + i * size, &scalar.bits, size);
  }
}

}  // namespace

BufferFiller::BufferFiller(const Type& result)
    : is_structure_(result.is_vector() && result.element().is_structure()) {
  if (result.is_vector())
    columns_ = is_structure_ ? result.element().fields() : std::vector{result.element()};
  if (columns_.empty() || !std::ranges::all_of(columns_, [](const Type& column) {
        return ir::form_of(column.non_null()) == ir::Form::scalars;
      })) {
    ir::type_error(
        kOutputBuffers,
        fmt::format("they take a vector of numbers or bools, or of structs of those, but the result is {}",
                    result.to_string()));
  }
  addresses_.resize(ir::leaves(result.element()).size());
}

runtime::Destination BufferFiller::offer(std::span<const OutputBuffer> buffers) {
  const auto refuse = [](const std::string& message) {
    throw Error(ErrorCode::invalid_value, kOutputBuffers, message);
  };
  if (buffers.size() != columns_.size())
    refuse(fmt::format("there are {}, but the result has {} column(s)", buffers.size(), columns_.size()));
  std::int64_t capacity = std::numeric_limits<std::int64_t>::max();
  for (std::size_t i = 0, scalar = 0; i < buffers.size(); ++i) {
    const OutputBuffer& buffer = buffers[i];
    if (buffer.capacity > 0 && buffer.data == nullptr) refuse(fmt::format("buffer {} has no data", i));
    if (buffer.capacity > 0 && columns_[i].is_nullable() && buffer.validity == nullptr)
      refuse(fmt::format("buffer {} has no validity, but its column is {}", i, columns_[i].to_string()));
    capacity = std::min(capacity, buffer.capacity);
    addresses_[scalar] = buffer.data;
    scalar += columns_[i].is_nullable() ? 2 : 1;
  }
  return {addresses_, capacity};
}

std::int64_t BufferFiller::fill(const ir::Chunk& result, std::span<const OutputBuffer> buffers) const {
  for (const OutputBuffer& buffer : buffers) {
    if (result.length <= buffer.capacity) continue;
    throw Error(ErrorCode::out_of_range, kOutputBuffers,
                fmt::format("the result has {} elements, but buffer {} has room for {}", result.length,
                            &buffer - buffers.data(), buffer.capacity));
  }
  for (std::size_t i = 0; i < buffers.size() && result.length > 0; ++i) {
    const ir::Chunk& column = is_structure_ ? result.children[i] : result;
    const bool is_nullable = columns_[i].is_nullable();
    copy_scalars(is_nullable ? column.children[ir::kPayload] : column,
                 static_cast<std::byte*>(buffers[i].data));
    if (is_nullable) {
      arrow::pack_bits(column.children[ir::kIsValid].column, 0, result.length, buffers[i].validity);
    } else if (buffers[i].validity != nullptr) {
      std::memset(buffers[i].validity, 0xFF, arrow::bitmap_bytes(result.length));
    }
  }
  return result.length;
}

}  // namespace spotweld::detail

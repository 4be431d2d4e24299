#include "bindings/cpp/arrow/export.h"

#include <cstring>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <spotweld/error.h>

#include "bindings/cpp/arrow/validity.h"

namespace spotweld::arrow {

using ir::Chunk;
using ir::Column;
using Freeing = runtime::cpu::Arena::Freeing;

Export::Export(const runtime::Memory& memory, std::shared_ptr<const void> source)
    : source_(std::move(source)), arena_(memory, source_ != nullptr ? Freeing::at_once : Freeing::never) {}

Export::Handle Export::make(const runtime::Memory& memory, std::shared_ptr<const void> source) {
  return Handle(new Export(memory, std::move(source)));
}

void Export::let_go() {
  if (holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

void Export::release(ArrowArray* array) {
  for (ArrowArray* child : std::span(array->children, array->n_children)) {
    if (child->release != nullptr) child->release(child);
  }
  array->release = nullptr;
  static_cast<Export*>(array->private_data)->let_go();
}

void Export::write(const Writing& writing, const Chunk& chunk, ArrowArray* array) {
  holders_ += write(writing, chunk, 0, chunk.length, root_);
  *array = root_.array;
}

std::int64_t Export::write(const Writing& writing, const Chunk& stored, std::int64_t start,
                           std::int64_t length, Node& node) {
  const Field& field = writing.field;
  node.children.resize(writing.children.size());
  node.pointers.resize(writing.children.size());
  node.buffers = {};
  node.array = {.length = length,
                .n_buffers = field.layout == Layout::structure ? 1 : 2,
                .n_children = std::ssize(node.children),
                .buffers = node.buffers.data(),
                .children = node.pointers.data(),
                .release = release,
                .private_data = this};
  const auto bitmap = [&](const Column& bools, const void*& buffer) {
    auto* bits = reinterpret_cast<std::uint8_t*>(arena_.allocate(bitmap_bytes(length), 1));
    buffer = bits;
    return pack_bits(bools, start, length, bits);
  };
  if (writing.has_validity)
    node.array.null_count = bitmap(stored.children[ir::kIsValid].column, node.buffers[0]);
  const Chunk& payload = writing.has_validity ? stored.children[ir::kPayload] : stored;
  const Chunk& chunk = writing.is_dictionary ? payload.children[ir::kEntries] : payload;

  if (field.layout == Layout::bits) bitmap(chunk.column, node.buffers[1]);
  if (field.layout == Layout::fixed) node.buffers[1] = scalars(chunk.column, start, length, field.width);
  const bool has_offsets = chunk.form == ir::Form::vectors;
  const std::int64_t first = has_offsets ? chunk.offset(start) : start;
  const std::int64_t count = has_offsets ? chunk.offset(start + length) - first : length;
  if (has_offsets && !std::in_range<std::int32_t>(count) &&
      (field.kind == ScalarKind::i32 || field.layout == Layout::byte_views)) {
    throw Error(ErrorCode::overflow, writing.place,
                fmt::format("{} values are too many for Arrow's {}\n  hint: ask for its large form", count,
                            describe(field)));
  }
  if (field.layout == Layout::bytes || field.layout == Layout::list)
    node.buffers[1] = offsets(writing, chunk, start, length);
  if (field.layout == Layout::bytes || field.layout == Layout::byte_views)
    node.buffers[node.array.n_buffers++] = scalars(chunk.children[0].column, first, count, 1);
  if (field.layout == Layout::byte_views) {
    node.buffers[1] = views(chunk, start, length, static_cast<const std::byte*>(node.buffers[2]));
    node.byte_count = count;
    node.buffers[node.array.n_buffers++] = &node.byte_count;
  }

  std::int64_t arrays = 1;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    arrays += write(writing.children[i], chunk.children[i], first, count, node.children[i]);
    node.pointers[i] = &node.children[i].array;
  }
  return arrays;
}

bool Export::can_share(const Column& column) const {
  return column.is_packed() && (source_ != nullptr || arena_.owner_of(column.data) != nullptr);
}

// A decimal that is wider than its scalars takes their sign.
const void* Export::scalars(const Column& column, std::int64_t start, std::int64_t length,
                            std::int64_t width) {
  const std::int64_t size = size_of(column.kind);
  if (width == size && can_share(column)) return column.data + start * size;
  std::byte* copy = arena_.allocate(length, width);
  if (width == size && column.is_packed())
    return std::memcpy(copy, column.data + start * size, length * size);
  for (std::int64_t i = 0; i < length; ++i) {
    const std::byte* scalar = column.data + (start + i) * column.stride;
    std::memcpy(copy + i * width, scalar, size);
    std::memset(copy + i * width + size, scalar[size - 1] >= std::byte{0x80} ? 0xFF : 0, width - size);
  }
  return copy;
}

const void* Export::offsets(const Writing& writing, const Chunk& vectors, std::int64_t start,
                            std::int64_t length) {
  const std::int64_t width = writing.field.width;
  const std::int64_t first = vectors.offset(start);
  if (first == 0 && vectors.column.kind == writing.field.kind)
    return scalars(vectors.column, start, length + 1, width);
  std::byte* copy = arena_.allocate(length + 1, width);
  for (std::int64_t i = 0; i <= length; ++i) {
    const std::int64_t offset = vectors.offset(start + i) - first;
    std::memcpy(copy + i * width, &offset, width);
  }
  return copy;
}

const void* Export::views(const Chunk& strings, std::int64_t start, std::int64_t length,
                          const std::byte* bytes) {
  using View = std::array<std::int32_t, 4>;
  constexpr std::int32_t kLongestInline = 12;
  auto* all = reinterpret_cast<View*>(arena_.allocate(length, sizeof(View)));
  for (std::int64_t i = 0, first = strings.offset(start); i < length; ++i) {
    const auto offset = static_cast<std::int32_t>(strings.offset(start + i) - first);
    const auto size = static_cast<std::int32_t>(strings.offset(start + i + 1) - first - offset);
    // A long one has its first four bytes, the number of its buffer, and its offset there.
    all[i] = {size, 0, 0, size > kLongestInline ? offset : 0};
    std::memcpy(reinterpret_cast<std::byte*>(all + i) + sizeof(size), bytes + offset,
                size > kLongestInline ? 4 : size);
  }
  return all;
}

}  // namespace spotweld::arrow

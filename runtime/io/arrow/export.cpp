#include "runtime/io/arrow/export.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <spotweld/error.h>

#include "ir/data/elements.h"
#include "ir/data/key_hash.h"
#include "ir/data/leaves.h"
#include "ir/ops/relational/grouping.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::arrow {

using ir::Chunk;
using ir::Column;
using Freeing = runtime::cpu::Arena::Freeing;

namespace {

// Copies scalars to places `width` bytes apart, and fills `room` bytes of each: with the low ones, or with
// the scalar and its sign.
template <class T>
void spread(const std::byte* from, std::int64_t stride, std::int64_t length, std::byte* to,
            std::int64_t width, std::int64_t room) {
  const auto each = [&](const auto& store) {
    for (std::int64_t i = 0; i < length; ++i) {
      T scalar;
      std::memcpy(&scalar, from + i * stride, sizeof(T));
      store(to + i * width, scalar);
    }
  };
  const auto store_as = [&]<class Word>(Word) {
    each([](std::byte* place, T scalar) {
      const auto word = static_cast<Word>(scalar);  // NOLINT(bugprone-signed-char-misuse)
      std::memcpy(place, &word, sizeof(word));
    });
  };
  room == 1   ? store_as(std::int8_t{})
  : room == 2 ? store_as(std::int16_t{})
  : room == 4 ? store_as(std::int32_t{})
              : store_as(std::int64_t{});
  for (std::int64_t offset = sizeof(std::int64_t); offset < room; offset += sizeof(std::int64_t)) {
    each([offset](std::byte* place, T scalar) {
      const std::int64_t sign = scalar < 0 ? -1 : 0;
      std::memcpy(place + offset, &sign, sizeof(sign));
    });
  }
}

void spread(const Column& column, std::int64_t start, std::int64_t length, std::byte* to, std::int64_t width,
            std::int64_t room) {
  const std::int64_t size = size_of(column.kind);
  const auto copy = size == 1   ? spread<std::int8_t>
                    : size == 2 ? spread<std::int16_t>
                    : size == 4 ? spread<std::int32_t>
                                : spread<std::int64_t>;
  copy(column.data + start * column.stride, column.stride, length, to, width, room);
}

// The elements of vectors that all have `width` of them, but for nulls, which are given as many.
Chunk fixed_width_elements(const Chunk& vectors, const Type& element, std::int64_t width,
                           Export::Evaluate evaluate) {
  bool is_regular = true;
  for (std::int64_t i = 0; i < vectors.length && is_regular; ++i)
    is_regular = vectors.offset(i + 1) - vectors.offset(i) == width;
  if (is_regular) return vectors.children[0].slice(vectors.offset(0), vectors.length * width);
  const Chunk blank = make_vector(element, std::vector(width, ir::zero_of(element))).chunks()[0];
  std::vector<Chunk> runs;
  for (std::int64_t first = 0, end = 0; first < vectors.length; first = end) {
    while (end < vectors.length && vectors.offset(end + 1) - vectors.offset(end) == width) ++end;
    runs.push_back(end > first ? vectors.children[0].slice(vectors.offset(first), (end - first) * width)
                               : blank);
    end = std::max(end, first + 1);
  }
  return evaluate(ir::input(ir::Vector(std::move(runs)), Type::vector(element))).vector().chunks()[0];
}

}  // namespace

Export::Export(const runtime::Memory& memory, Evaluate evaluate, std::shared_ptr<const void> source)
    : evaluate_(evaluate),
      source_(std::move(source)),
      arena_(memory, source_ != nullptr ? Freeing::at_once : Freeing::never) {}

Export::Handle Export::make(const runtime::Memory& memory, Evaluate evaluate,
                            std::shared_ptr<const void> source) {
  return Handle(new Export(memory, evaluate, std::move(source)));
}

void Export::let_go() {
  if (holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

void Export::release(ArrowArray* array) {
  for (ArrowArray* child : std::span(array->children, array->n_children)) {
    if (child->release != nullptr) child->release(child);
  }
  if (array->dictionary != nullptr && array->dictionary->release != nullptr)
    array->dictionary->release(array->dictionary);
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
  const bool has_one_buffer = field.layout == Layout::structure || field.layout == Layout::fixed_list;
  node.array = {.length = length,
                .null_count = field.layout == Layout::null ? length : 0,
                .n_buffers = field.layout == Layout::null ? 0
                             : has_one_buffer             ? 1
                                                          : 2,
                .n_children = field.layout == Layout::dictionary ? 0 : std::ssize(node.children),
                .buffers = node.buffers.data(),
                .children = node.pointers.data(),
                .release = release,
                .private_data = this};
  for (std::size_t i = 0; i < node.children.size(); ++i) node.pointers[i] = &node.children[i].array;
  if (field.layout == Layout::null) return 1;

  const auto bitmap = [&](const Column& bools, const void*& buffer) {
    auto* bits = reinterpret_cast<std::uint8_t*>(arena_.allocate(bitmap_bytes(length), 1));
    buffer = bits;
    return pack_bits(bools, start, length, bits);
  };
  const bool has_validity = writing.type.is_nullable();
  if (has_validity) node.array.null_count = bitmap(stored.children[ir::kIsValid].column, node.buffers[0]);
  if (field.layout == Layout::dictionary) return write_dictionary(writing, stored.slice(start, length), node);
  const Chunk& chunk = has_validity ? stored.children[ir::kPayload] : stored;
  if (chunk.form == ir::Form::vectors) return write_sequences(writing, chunk, start, node);
  if (field.layout == Layout::bits) bitmap(chunk.column, node.buffers[1]);
  if (field.layout == Layout::fixed) node.buffers[1] = words(chunk, start, length, field.width);
  std::int64_t arrays = 1;
  for (std::size_t i = 0; i < node.children.size(); ++i)
    arrays += write(writing.children[i], chunk.children[i], start, length, node.children[i]);
  return arrays;
}

std::int64_t Export::write_dictionary(const Writing& writing, const Chunk& stored, Node& node) {
  Chunk indices = writing.type.is_nullable() ? stored.children[ir::kPayload] : stored;
  node.made = writing.categories;
  if (!node.made) {
    const ir::Value numbered =
        evaluate_(ir::ops::number_keys(ir::input(ir::Vector(stored), Type::vector(writing.type))));
    indices = numbered.fields()[0].vector().chunks()[0];
    node.made = numbered.fields()[1].vector().chunks()[0];
  }
  if (node.made->length > 0 &&
      std::cmp_greater(node.made->length - 1, identity(ir::BinaryOp::min, writing.field.kind).bits)) {
    throw Error(ErrorCode::overflow, writing.place,
                fmt::format("{} distinct values are too many for indices of {}", node.made->length,
                            name_of(writing.field.kind)));
  }
  std::byte* copy = arena_.allocate(indices.length, writing.field.width);
  spread(indices.column, 0, indices.length, copy, writing.field.width, writing.field.width);
  node.buffers[1] = copy;
  node.array.dictionary = node.pointers[0];
  return 1 + write(writing.children[0], *node.made, 0, node.made->length, node.children[0]);
}

std::int64_t Export::write_sequences(const Writing& writing, const Chunk& vectors, std::int64_t start,
                                     Node& node) {
  const Field& field = writing.field;
  const std::int64_t length = node.array.length;
  if (field.layout == Layout::fixed_list || field.layout == Layout::fixed_bytes) {
    node.made = fixed_width_elements(vectors.slice(start, length),
                                     ir::child_types(writing.type.non_null())[0], field.width, evaluate_);
    if (field.layout == Layout::fixed_list)
      return 1 + write(writing.children[0], *node.made, 0, node.made->length, node.children[0]);
    node.buffers[1] = scalars(node.made->column, 0, node.made->length, 1);
    return 1;
  }
  const std::int64_t first = vectors.offset(start);
  const std::int64_t count = vectors.offset(start + length) - first;
  if (!std::in_range<std::int32_t>(count) &&
      (field.kind == ScalarKind::i32 || field.layout == Layout::byte_views)) {
    throw Error(ErrorCode::overflow, writing.place,
                fmt::format("{} values are too many for Arrow's {}\n  hint: ask for its large form", count,
                            describe(field)));
  }
  if (field.layout != Layout::byte_views) node.buffers[1] = offsets(writing, vectors, start, length);
  if (field.layout == Layout::list_view)
    node.buffers[node.array.n_buffers++] = sizes(writing, vectors, start, length);
  if (field.layout >= Layout::list)
    return 1 + write(writing.children[0], vectors.children[0], first, count, node.children[0]);
  node.buffers[node.array.n_buffers++] = scalars(vectors.children[0].column, first, count, 1);
  if (field.layout == Layout::byte_views) {
    node.buffers[1] = views(vectors, start, length, static_cast<const std::byte*>(node.buffers[2]));
    node.byte_count = count;
    node.buffers[node.array.n_buffers++] = &node.byte_count;
  }
  return 1;
}

bool Export::can_share(const Column& column) const {
  return column.is_packed() && (source_ != nullptr || arena_.owner_of(column.data) != nullptr);
}

const void* Export::scalars(const Column& column, std::int64_t start, std::int64_t length,
                            std::int64_t width) {
  const std::int64_t size = size_of(column.kind);
  if (width == size && can_share(column)) return column.data + start * size;
  std::byte* copy = arena_.allocate(length, width);
  if (width == size && column.is_packed())
    return std::memcpy(copy, column.data + start * size, length * size);
  spread(column, start, length, copy, width, width);
  return copy;
}

// A decimal that is wider than its words takes the last one's sign.
const void* Export::words(const Chunk& chunk, std::int64_t start, std::int64_t length, std::int64_t width) {
  if (chunk.form == ir::Form::scalars) return scalars(chunk.column, start, length, width);
  std::byte* copy = arena_.allocate(length, width);
  for (std::int64_t offset = 0; const Chunk& word : chunk.children) {
    const std::int64_t room = &word == &chunk.children.back() ? width - offset : size_of(word.column.kind);
    spread(word.column, start, length, copy + offset, width, room);
    offset += room;
  }
  return copy;
}

const void* Export::sizes(const Writing& writing, const Chunk& vectors, std::int64_t start,
                          std::int64_t length) {
  const std::int64_t width = writing.field.width;
  std::byte* copy = arena_.allocate(length, width);
  for (std::int64_t i = 0; i < length; ++i) {
    const std::int64_t size = vectors.offset(start + i + 1) - vectors.offset(start + i);
    std::memcpy(copy + i * width, &size, width);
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
  if (const Column& own = vectors.column;
      first == 0 && size_of(own.kind) != width && own.source == nullptr && own.space == nullptr) {
    spread(own, start, length + 1, copy, width, width);
    return copy;
  }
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
    std::copy_n(bytes + offset, size > kLongestInline ? 4 : size,
                reinterpret_cast<std::byte*>(all + i) + sizeof(size));
  }
  return all;
}

}  // namespace spotweld::arrow

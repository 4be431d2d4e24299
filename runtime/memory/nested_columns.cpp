#include "runtime/memory/nested_columns.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <emmintrin.h>

namespace spotweld::runtime {
namespace {

template <class From, class To>
void copy_shifted(const From* from, std::int64_t count, std::int64_t shift, const ir::Column& to,
                  std::int64_t position) {
  constexpr std::int64_t kPiece = 2048;
  std::array<To, kPiece> shifted;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ir::Chunk piece =
      ir::Chunk::of({to.kind, reinterpret_cast<const std::byte*>(shifted.data()), to.stride}, kPiece);
  const ir::Chunk offsets = ir::Chunk::of(to, position + count);
  for (std::int64_t first = 0; first < count; first += kPiece) {
    const std::int64_t size = std::min(kPiece, count - first);
    std::transform(from + first, from + first + size, shifted.begin(),
                   [shift](From offset) { return static_cast<To>(offset + shift); });
    copy_elements(piece, 0, offsets, position + first, size);
  }
}

template <class From>
void copy_offsets(const From* from, std::int64_t count, std::int64_t shift, const ir::Column& to,
                  std::int64_t position) {
  to.kind == ScalarKind::i32 ? copy_shifted<From, std::int32_t>(from, count, shift, to, position)
                             : copy_shifted<From, std::int64_t>(from, count, shift, to, position);
}

void stream_bytes(std::byte* to, const std::byte* from, std::size_t count) {
  constexpr std::size_t kLine = 64;
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % kLine, count);
  const std::size_t end = head + (count - head) / kLine * kLine;
  std::memcpy(to, from, head);
  for (std::size_t i = head; i < end; i += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
  std::memcpy(to + end, from + end, count - end);
  _mm_sfence();
}

}  // namespace

ir::Chunk nested_columns(const Memory& memory, const Type& element, std::int64_t rows, std::int64_t capacity,
                         Spilling spilling) {
  const ScalarKind kind = std::in_range<std::int32_t>(capacity) ? ScalarKind::i32 : ScalarKind::i64;
  ir::Chunk vectors{ir::Form::vectors, rows, spillable_columns(memory, kind, rows + 1, spilling).column};
  vectors.children.push_back(spillable_columns(memory, element, capacity, spilling));
  write_offset(vectors, 0, 0);
  return vectors;
}

void stream_elements(const ir::Chunk& from, std::int64_t first, const ir::Chunk& to, std::int64_t position,
                     std::int64_t count) {
  for (std::size_t i = 0; i < from.children.size(); ++i)
    stream_elements(from.children[i], first, to.children[i], position, count);
  if (from.form != ir::Form::scalars || count == 0) return;
  stream_bytes(writable<std::byte>(to.column) + position * to.column.stride,
               from.column.data + first * from.column.stride, count * to.column.stride);
}

void copy_ends(const ir::Chunk& from, const ir::Chunk& to, std::int64_t row, std::int64_t shift) {
  const auto copy = [&](const auto* offsets) {
    copy_offsets(offsets + 1, from.length, shift, to.column, row + 1);
  };
  from.column.kind == ScalarKind::i32 ? copy(writable<const std::int32_t>(from.column))
                                      : copy(writable<const std::int64_t>(from.column));
}

void write_offset(const ir::Chunk& vectors, std::int64_t row, std::int64_t offset) {
  copy_offsets(&offset, 1, 0, vectors.column, row);
}

ir::Chunk without_spare_room(ir::Chunk vectors) {
  ir::Chunk& elements = vectors.children[0];
  const std::int64_t used = peek_offset(vectors, vectors.length);
  const bool is_mostly_spare = used < elements.length / 2;
  elements = elements.slice(0, used);
  if (is_mostly_spare) mark_as_shared(elements);
  return vectors;
}

}  // namespace spotweld::runtime

#include "runtime/memory/spilling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace spotweld::runtime {
namespace {

using namespace ir;

constexpr std::int64_t kColumnAlignment = 64;

// Less than a page is worth spilling only under a limit of a few megabytes.
bool is_worth_spilling(std::int64_t bytes, const Memory& memory) {
  return bytes > std::min<std::int64_t>(memory.limit() / 8192, 4096);
}

bool is_in_memory(const Column& column) {
  return column.space == nullptr && column.source == nullptr && !is_extent(column.owner);
}

// The bytes in which those elements of a column lie.
std::span<const std::byte> span_of(const Column& column, std::int64_t first, std::int64_t end) {
  if (first == end) return {column.data, 0};
  if (column.is_bitmap())
    return {column.data + (column.first_bit + first) / 8, column.data + (column.first_bit + end + 7) / 8};
  const auto [lowest, highest] = std::minmax({first * column.stride, (end - 1) * column.stride});
  return {column.data + lowest, column.data + highest + size_of(column.kind)};
}

// Visits each column with the indices that the rows from `first` up to `end` reach there. A column of offsets
// comes after its child.
template <class AnyChunk, class Visit>
void for_each_column(AnyChunk& chunk, std::int64_t first, std::int64_t end, const Visit& visit) {
  if (chunk.form == Form::scalars) return visit(chunk.column, first, end);
  if (chunk.form == Form::vectors) {
    for_each_column(chunk.children[0], chunk.offset(first), chunk.offset(end), visit);
    return visit(chunk.column, first, end + 1);
  }
  for (AnyChunk& field : chunk.children) for_each_column(field, first, end, visit);
}

}  // namespace

Vector spilled(const Vector& vector, const Memory& memory) {
  struct Move {
    Column* column;
    std::span<const std::byte> bytes;
    std::int64_t position;
  };
  std::vector<Chunk> chunks = vector.chunks();
  std::vector<Move> moves;
  std::int64_t size = 0;
  for (Chunk& chunk : chunks) {
    for_each_column(chunk, 0, chunk.length, [&](Column& column, std::int64_t first, std::int64_t end) {
      if (!is_in_memory(column)) return;
      moves.push_back({&column, span_of(column, first, end), size});
      size += (std::ssize(moves.back().bytes) + kColumnAlignment - 1) / kColumnAlignment * kColumnAlignment;
    });
  }
  const Extent extent = is_worth_spilling(size, memory) ? memory.spill_space().reserve(size) : nullptr;
  if (extent == nullptr) return vector;
  for (const auto& [column, bytes, position] : moves) {
    write_extent(extent, extent.get() + position, bytes);
    column->data = extent.get() + position + (column->data - bytes.data());
    column->owner = extent;
  }
  return Vector(std::move(chunks));
}

Chunk spillable_columns(const Memory& memory, const Type& element, std::int64_t length, Spilling spilling) {
  const std::int64_t bytes = element_count(length, flat_size(element));
  if (spilling == Spilling::if_short && memory.is_short_of(bytes) && is_worth_spilling(bytes, memory)) {
    bool has_room = true;
    Chunk columns = result_columns(element, length, nullptr, [&](std::int64_t size) {
      const Extent extent = has_room ? memory.spill_space().reserve(length * size) : nullptr;
      has_room = extent != nullptr;
      return std::const_pointer_cast<std::byte>(extent);
    });
    if (has_room) return columns;
  }
  return memory.allocate(element, length);
}

bool is_spilled(const Chunk& chunk) {
  return is_extent(chunk.column.owner) ||
         std::ranges::any_of(chunk.children, [](const Chunk& child) { return is_spilled(child); });
}

bool is_spilled(const Vector& vector) {
  return std::ranges::any_of(vector.chunks(), [](const Chunk& chunk) { return is_spilled(chunk); });
}

void copy_elements(const Chunk& from, std::int64_t first, const Chunk& to, std::int64_t position,
                   std::int64_t count) {
  for (std::size_t i = 0; i < from.children.size(); ++i)
    copy_elements(from.children[i], first, to.children[i], position, count);
  if (from.form != Form::scalars || count == 0) return;
  const std::span given = span_of(from.column, first, first + count);
  std::byte* place = writable<std::byte>(to.column) + position * to.column.stride;
  if (is_extent(to.column.owner)) return write_extent(to.column.owner, place, given);
  if (is_extent(from.column.owner))
    return read_extent(from.column.owner, given.data(), {place, given.size()});
  std::memmove(place, given.data(), given.size());
}

std::int64_t peek_offset(const Chunk& vectors, std::int64_t row) {
  const Column& offsets = vectors.column;
  if (!is_extent(offsets.owner)) return vectors.offset(row);
  std::array<std::byte, sizeof(std::int64_t)> bytes{};
  read_extent(offsets.owner, offsets.data + row * offsets.stride,
              std::span(bytes).first(size_of(offsets.kind)));
  return Scalar::load(offsets.kind, bytes.data()).as<std::int64_t>();
}

void evict(const Chunk& chunk, std::int64_t first, std::int64_t end) {
  if (!is_spilled(chunk)) return;
  for_each_column(chunk, first, end, [](const Column& column, std::int64_t low, std::int64_t high) {
    if (is_extent(column.owner)) evict_extent(column.owner, span_of(column, low, high));
  });
}

// Each call starts at the buffer's start, and the last takes its spare room too. Only so does the system drop
// the tables of small pages, and give huge ones there again.
void discard_front(const Chunk& flat, std::int64_t count) {
  evict(flat, 0, count);
  for_each_column(flat, 0, count, [&](const Column& column, std::int64_t /*first*/, std::int64_t /*end*/) {
    const auto [start, size] = Memory::system_buffer(column.owner);
    if (start == nullptr || !column.is_packed() || column.owner.use_count() != 1) return;
    const std::int64_t dead = count == flat.length ? size : column.data + count * column.stride - start;
    const std::int64_t page = ::getpagesize();
    const std::int64_t skipped = (page - std::bit_cast<std::intptr_t>(start) % page) % page;
    if (dead >= skipped + page) ::madvise(start + skipped, (dead - skipped) / page * page, MADV_DONTNEED);
  });
}

void mark_as_shared(Chunk& chunk) {
  chunk.column.is_result = false;
  for (Chunk& child : chunk.children) mark_as_shared(child);
}

void evict(const Value& value) {
  if (value.is_vector()) {
    for (const Chunk& chunk : value.vector().chunks()) evict(chunk, 0, chunk.length);
  } else if (value.is_structure()) {
    for (const Value& field : value.fields()) evict(field);
  }
}

}  // namespace spotweld::runtime

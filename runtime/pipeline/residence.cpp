#include "runtime/pipeline/residence.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace spotweld::runtime {
namespace {

const ir::DeviceSpace* space_of(const ir::Chunk& chunk) {
  if (chunk.form != ir::Form::structs && chunk.column.space != nullptr) return chunk.column.space;
  for (const ir::Chunk& child : chunk.children) {
    if (const ir::DeviceSpace* space = space_of(child)) return space;
  }
  return nullptr;
}

class Fetcher {
 public:
  Fetcher(const Memory& memory, std::int64_t* copied) : memory_(memory), copied_(copied) {}

  [[nodiscard]] ir::Chunk fetch(ir::Chunk chunk) const {
    if (space_of(chunk) == nullptr) return chunk;
    if (chunk.form == ir::Form::scalars) chunk.column = fetch(chunk.column, chunk.length);
    if (chunk.form == ir::Form::vectors) {
      chunk.column = fetch(chunk.column, chunk.length + 1);
      if (space_of(chunk.children[0]) != nullptr) trim(chunk);
    }
    for (ir::Chunk& child : chunk.children) child = fetch(std::move(child));
    return chunk;
  }

 private:
  [[nodiscard]] ir::Column fetch(ir::Column column, std::int64_t length) const {
    if (column.space == nullptr) return column;
    std::int64_t lowest = 0;
    std::int64_t bytes = 0;
    if (length != 0 && column.is_bitmap()) {
      bytes = (column.first_bit + length + 7) / 8;
    } else if (length != 0) {
      const std::int64_t last = (length - 1) * column.stride;
      lowest = std::min<std::int64_t>(last, 0);
      bytes = std::max<std::int64_t>(last, 0) - lowest + size_of(column.kind);
    }
    const Bytes copy = memory_.allocate(bytes, 1);
    column.space->read(copy.get(), column.data + lowest, bytes);
    if (copied_ != nullptr) *copied_ += bytes;
    column.data = copy.get() - lowest;
    column.owner = copy;
    column.space = nullptr;
    return column;
  }

  /// Drops the elements that the offsets, which are on the host, do not span.
  void trim(ir::Chunk& vectors) const {
    const std::int64_t first = vectors.offset(0);
    vectors.children[0] = vectors.children[0].slice(first, vectors.offset(vectors.length) - first);
    if (first == 0) return;
    const ScalarKind kind = vectors.column.kind;
    const Bytes offsets = memory_.allocate(vectors.length + 1, size_of(kind));
    for (std::int64_t index = 0; index <= vectors.length; ++index) {
      // The low bytes come first, so this serves for both kinds of offset.
      const std::int64_t offset = vectors.offset(index) - first;
      std::memcpy(offsets.get() + index * size_of(kind), &offset, size_of(kind));
    }
    vectors.column = {kind, offsets.get(), size_of(kind), offsets, vectors.column.is_result};
  }

  const Memory& memory_;
  std::int64_t* copied_;
};

}  // namespace

const ir::DeviceSpace* space_of(const ir::Vector& vector) {
  for (const ir::Chunk& chunk : vector.chunks()) {
    if (const ir::DeviceSpace* space = space_of(chunk)) return space;
  }
  return nullptr;
}

const ir::DeviceSpace* space_of(const ir::Value& value) {
  if (value.is_vector()) return space_of(value.vector());
  if (!value.is_structure()) return nullptr;
  for (const ir::Value& field : value.fields()) {
    if (const ir::DeviceSpace* space = space_of(field)) return space;
  }
  return nullptr;
}

ir::Value on_host(const ir::Value& value, const Type& type, const Memory& memory, std::int64_t* copied) {
  const Fetcher fetcher(memory, copied);
  return ir::map_vectors(value, type, [&](const ir::Vector& vector, const Type& /*element*/) {
    if (space_of(vector) == nullptr) return vector;
    std::vector<ir::Chunk> chunks;
    for (const ir::Chunk& chunk : vector.chunks()) chunks.push_back(fetcher.fetch(chunk));
    return ir::Vector(std::move(chunks));
  });
}

ir::Value download(const Host& host, const ir::Value& value, const Type& type) {
  std::int64_t bytes = 0;
  ir::Value copy = on_host(value, type, host.memory, &bytes);
  if (bytes > 0) host.journal.add(&Statistics::bytes_from_gpu, bytes);
  return copy;
}

}  // namespace spotweld::runtime

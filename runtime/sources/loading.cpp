#include "runtime/sources/loading.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

// Only the elements from `first` up to `end` are read, and they keep their indices.
Chunk load(Chunk chunk, std::int64_t first, std::int64_t end, const Memory& memory, const RunTasks& run) {
  if (!has_source(chunk)) return chunk;
  if (chunk.form == Form::vectors) {
    chunk.children[0] = load(chunk.children[0], chunk.offset(first), chunk.offset(end), memory, run);
  } else if (chunk.form == Form::structs) {
    for (Chunk& field : chunk.children) field = load(field, first, end, memory, run);
  } else {
    Column copy = memory.allocate(chunk.column.kind, end - first).column;
    if (first < end) {
      chunk.column.source->read(position_in_source(chunk.column) + first, end - first,
                                writable<std::byte>(copy), run);
    }
    copy.move_to(copy.address(-first));
    chunk.column = std::move(copy);
  }
  return chunk;
}

}  // namespace

Vector loaded(const Vector& vector, const Memory& memory, Executor& executor) {
  if (!has_source(vector)) return vector;
  std::vector<Chunk> chunks;
  for (const Chunk& chunk : vector.chunks())
    chunks.push_back(load(chunk, 0, chunk.length, memory, tasks_on(executor)));
  return Vector(std::move(chunks));
}

Value loaded(const Value& value, const Type& type, const Memory& memory, Executor& executor) {
  return map_vectors(value, type, [&](const Vector& vector, const Type& /*element*/) {
    return loaded(vector, memory, executor);
  });
}

}  // namespace spotweld::runtime

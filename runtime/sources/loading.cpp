#include "runtime/sources/loading.h"

#include <algorithm>
#include <vector>

namespace spotweld::runtime {
namespace {

using namespace ir;

class Loader {
 public:
  Loader(const Memory& memory, Executor& executor, Spilling spilling)
      : memory_(memory), executor_(executor), spilling_(spilling) {}

  // Only the elements from `first` up to `end` are read, and they keep their indices.
  [[nodiscard]] Chunk load(Chunk chunk, std::int64_t first, std::int64_t end) const {
    if (!has_source(chunk)) return chunk;
    if (chunk.form == Form::vectors) {
      chunk.children[0] = load(chunk.children[0], chunk.offset(first), chunk.offset(end));
    } else if (chunk.form == Form::structs) {
      for (Chunk& field : chunk.children) field = load(field, first, end);
    } else {
      const Chunk copy = spillable_columns(memory_, chunk.column.kind, end - first, spilling_);
      if (first < end) read(*chunk.column.source, position_in_source(chunk.column) + first, copy);
      chunk.column = copy.column;
      chunk.column.move_to(copy.column.address(-first));
    }
    return chunk;
  }

 private:
  void read(const Source& source, std::int64_t start, const Chunk& copy) const {
    if (!is_spilled(copy))
      return source.read(start, copy.length, writable<std::byte>(copy.column), tasks_on(executor_));
    const std::int64_t size = size_of(source.kind());
    std::vector<std::int64_t> cuts = {0};
    std::int64_t longest = 0;
    for (std::int64_t first = 0; first < copy.length; first = cuts.back()) {
      const std::int64_t least = std::min(first + memory_.task_budget() / size, copy.length);
      cuts.push_back(std::min(source.block_end(start + least - 1) - start, copy.length));
      longest = std::max(longest, cuts.back() - first);
    }
    tasks_on(executor_, memory_.tasks_that_fit(longest * size))(cuts.size() - 1, [&](std::size_t task) {
      const Chunk buffer = memory_.allocate(source.kind(), cuts[task + 1] - cuts[task]);
      source.read(start + cuts[task], buffer.length, writable<std::byte>(buffer.column), in_turn);
      copy_elements(buffer, 0, copy, cuts[task], buffer.length);
    });
  }

  const Memory& memory_;
  Executor& executor_;
  Spilling spilling_;
};

}  // namespace

Vector loaded(const Vector& vector, const Memory& memory, Executor& executor, Spilling spilling) {
  if (!has_source(vector)) return vector;
  const Loader loader(memory, executor, spilling);
  std::vector<Chunk> chunks;
  for (const Chunk& chunk : vector.chunks()) chunks.push_back(loader.load(chunk, 0, chunk.length));
  return Vector(std::move(chunks));
}

Value loaded(const Value& value, const Type& type, const Memory& memory, Executor& executor,
             Spilling spilling) {
  return map_vectors(value, type, [&](const Vector& vector, const Type& /*element*/) {
    return loaded(vector, memory, executor, spilling);
  });
}

}  // namespace spotweld::runtime

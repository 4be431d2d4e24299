#include "runtime/sources/loading.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace spotweld::runtime {
namespace {

using namespace ir;

bool is_long(const Source& source, std::int64_t length, std::int64_t most_bytes) {
  return std::min(block_length(source), length) > most_bytes / size_of(source.kind());
}

bool has_long_blocks(const Chunk& chunk, std::int64_t most_bytes) {
  const Source* source = chunk.column.source;
  if (source != nullptr) return is_long(*source, chunk.length, most_bytes) && source->reordered() != nullptr;
  return std::ranges::any_of(chunk.children,
                             [&](const Chunk& child) { return has_long_blocks(child, most_bytes); });
}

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
    const std::shared_ptr<const Source> other =
        is_long(source, copy.length, 2 * memory_.task_budget()) ? source.reordered() : nullptr;
    if (other == nullptr) {
      return for_each_part(source, start, start + copy.length, 1,
                           [&](std::int64_t first, std::int64_t count) {
                             copy_elements(read_part(source, first, count), 0, copy, first - start, count);
                           });
    }
    std::int64_t front = 0;
    while (source.block_end(front) <= start) front = source.block_end(front);
    for_each_part(
        *other, front, source.block_end(start + copy.length - 1), 2,
        [&](std::int64_t first, std::int64_t count) { move_part(*other, first, count, start, copy); });
  }

  // In parallel, for runs of whole blocks that fill a task's budget. `visit` holds so many `copies` of one.
  void for_each_part(const Source& source, std::int64_t first, std::int64_t end, std::int64_t copies,
                     const std::function<void(std::int64_t, std::int64_t)>& visit) const {
    const std::int64_t size = size_of(source.kind());
    std::vector<std::int64_t> cuts = {first};
    std::int64_t longest = 0;
    for (; first < end; first = cuts.back()) {
      const std::int64_t least = std::min(first + memory_.task_budget() / size, end);
      cuts.push_back(std::min(source.block_end(least - 1), end));
      longest = std::max(longest, cuts.back() - first);
    }
    tasks_on(executor_, memory_.tasks_that_fit(copies * longest * size))(
        cuts.size() - 1, [&](std::size_t task) { visit(cuts[task], cuts[task + 1] - cuts[task]); });
  }

  [[nodiscard]] Chunk read_part(const Source& source, std::int64_t first, std::int64_t count) const {
    Chunk buffer = memory_.allocate(source.kind(), count);
    source.read(first, count, writable<std::byte>(buffer.column), in_turn);
    return buffer;
  }

  // Part of a reordered source goes to its places in `copy`, which begins at `start`. What lies side by side
  // there is written at once.
  void move_part(const Source& other, std::int64_t first, std::int64_t count, std::int64_t start,
                 const Chunk& copy) const {
    std::vector<Move> moves;
    other.add_moves(first, count, moves);
    for (Move& move : moves) {
      const std::int64_t to = std::max(move.to, start);
      move = {move.from + to - move.to - first, to - start,
              std::min(move.to + move.count, start + copy.length) - to};
    }
    std::erase_if(moves, [](const Move& move) { return move.count <= 0; });
    if (moves.empty()) return;
    std::ranges::sort(moves, {}, &Move::to);
    const Chunk part = read_part(other, first, count);
    const Chunk joined = memory_.allocate(other.kind(), count);
    std::int64_t held = 0;
    for (auto move = moves.begin(); move != moves.end(); ++move) {
      copy_elements(part, move->from, joined, held, move->count);
      held += move->count;
      const std::int64_t end = move->to + move->count;
      if (move + 1 != moves.end() && move[1].to == end) continue;
      copy_elements(joined, 0, copy, end - held, held);
      held = 0;
    }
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

bool has_long_blocks(const Vector& vector, std::int64_t most_bytes) {
  return std::ranges::any_of(vector.chunks(),
                             [&](const Chunk& chunk) { return has_long_blocks(chunk, most_bytes); });
}

Value loaded(const Value& value, const Type& type, const Memory& memory, Executor& executor,
             Spilling spilling) {
  return map_vectors(value, type, [&](const Vector& vector, const Type& /*element*/) {
    return loaded(vector, memory, executor, spilling);
  });
}

}  // namespace spotweld::runtime

#include "runtime/graph/aliasing.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/graph/key.h"

namespace spotweld::runtime {
namespace {

void unmark(ir::Chunk& chunk) {
  if (chunk.column.space == nullptr) chunk.column.is_result = false;
  for (ir::Chunk& child : chunk.children) unmark(child);
}

bool overlaps(const ir::Chunk& chunk, std::span<const std::byte> memory) {
  if (std::ranges::any_of(chunk.children, [&](const ir::Chunk& child) { return overlaps(child, memory); }))
    return true;
  if (chunk.form == ir::Form::structs || chunk.length == 0) return false;
  const ir::Column& column = chunk.column;
  const std::uint64_t unit = column.is_bitmap() ? 8 : 1;
  const std::uint64_t first = column.address() / unit;
  const std::uint64_t last = column.address(chunk.length - (chunk.form == ir::Form::scalars ? 1 : 0)) / unit;
  const auto begin = reinterpret_cast<std::uint64_t>(memory.data());
  return std::min(first, last) < begin + memory.size() &&
         begin < std::max(first, last) + size_of(column.kind);
}

}  // namespace

bool may_read(const ir::Expr& graph, std::span<const std::byte> memory) {
  const ir::GraphKey key = ir::key_of_graph(graph);
  bool is_found = false;
  const auto search = [&](const ir::Vector& vector, const Type& /*element*/) {
    for (const ir::Chunk& chunk : vector.chunks()) is_found = is_found || overlaps(chunk, memory);
    return vector;
  };
  // A deferred input is resolved before the program runs.
  for (const auto& [leaf, place] : key.leaves) {
    if (key.inputs[place].deferred() == nullptr) map_vectors(key.inputs[place], leaf->type(), search);
  }
  return is_found;
}

ir::Value as_input(const ir::Value& result, const Type& type) {
  const auto unmarked = [](const ir::Vector& vector, const Type& /*element*/) {
    std::vector<ir::Chunk> chunks = vector.chunks();
    for (ir::Chunk& chunk : chunks) unmark(chunk);
    return ir::Vector(std::move(chunks));
  };
  return map_vectors(result, type, unmarked);
}

}  // namespace spotweld::runtime

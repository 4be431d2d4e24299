#include "runtime/sources/reordering.h"

#include <algorithm>
#include <utility>

#include "ir/core/traverse.h"
#include "ir/data/source.h"

namespace spotweld::runtime {
namespace {

using namespace ir;
using compiler::Strategy;

bool ignores_order(const compiler::LoopStep& step) {
  const auto commutes = [](const compiler::Target& target) {
    return (target.strategy == Strategy::reduce || target.strategy == Strategy::copies) &&
           target.builder.combiner.is_commutative();
  };
  return std::ranges::all_of(step.targets, commutes);
}

// The kernel is called for each move, which is then worth it.
bool has_long_moves(const Source& order) {
  constexpr std::int64_t kShortestMove = 16;
  std::vector<Move> moves;
  order.add_moves(0, std::min(order.block_end(0), kShortestMove), moves);
  return moves.size() == 1;
}

// False unless each column is the whole of a source, and all have one tiling.
bool reorder(Chunk& chunk, std::vector<std::int64_t>& tiling, std::shared_ptr<const Source>& order) {
  if (chunk.form == Form::structs)
    return std::ranges::all_of(chunk.children, [&](Chunk& field) { return reorder(field, tiling, order); });
  const Source* source = chunk.column.source;
  if (source == nullptr || chunk.length != source->length()) return false;
  if (tiling.empty()) tiling = source->tiling();
  order = !tiling.empty() && tiling == source->tiling() ? source->reordered() : nullptr;
  if (order != nullptr) chunk = vector_of(order).chunks()[0];
  return order != nullptr;
}

}  // namespace

std::optional<Reordering> with_inputs_reordered(const compiler::LoopStep& step, const Environment& values,
                                                compiler::Machine machine) {
  const auto is_range = [](const Expr& input) { return input.as<Range>() != nullptr; };
  const auto lies_in_source = [&](const Expr& input) {
    if (!input.type().is_vector() || is_range(input)) return false;
    const std::vector<Chunk>& chunks = values.at(input).vector().chunks();
    return chunks.size() == 1 && has_source(chunks[0]);
  };
  const Exprs& inputs = step.loop.inputs;
  const auto ranges = std::ranges::count_if(inputs, is_range);
  const auto stored = std::ranges::count_if(inputs, lies_in_source);
  if (stored == 0 || ranges + stored < std::ssize(inputs) || !ignores_order(step)) return std::nullopt;
  const bool needs_index = ranges > 0 || mentions(step.loop.body.body, step.loop.index());
  if (needs_index &&
      (machine != compiler::Machine::cpu || std::ranges::any_of(step.captures.values, lies_in_source)))
    return std::nullopt;

  Exprs others = step.captures.values;
  for (const compiler::Target& target : step.targets) {
    if (target.operand) others.push_back(*target.operand);
  }
  Reordering reordered{values};
  std::vector<std::int64_t> tiling;
  for (const Expr& input : inputs) {
    if (is_range(input)) continue;
    Chunk chunk = values.at(input).vector().chunks()[0];
    const auto reads_input = [&](const Expr& other) { return mentions(other, input); };
    if (std::ranges::any_of(others, reads_input) || !reorder(chunk, tiling, reordered.order))
      return std::nullopt;
    reordered.values.at(input) = Vector(std::move(chunk));
  }
  if (needs_index && (reordered.order == nullptr || !has_long_moves(*reordered.order))) return std::nullopt;
  if (!needs_index) reordered.order = nullptr;
  return reordered;
}

}  // namespace spotweld::runtime

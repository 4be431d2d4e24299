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
  return std::ranges::all_of(step.targets, commutes) && !mentions(step.loop.body.body, step.loop.index());
}

// False unless each column is the whole of a source, and all have one tiling.
bool reorder(Chunk& chunk, std::vector<std::int64_t>& tiling) {
  if (chunk.form == Form::structs)
    return std::ranges::all_of(chunk.children, [&](Chunk& field) { return reorder(field, tiling); });
  const Source* source = chunk.column.source;
  if (source == nullptr || chunk.length != source->length()) return false;
  if (tiling.empty()) tiling = source->tiling();
  auto other = !tiling.empty() && tiling == source->tiling() ? source->reordered() : nullptr;
  if (other == nullptr) return false;
  chunk = vector_of(std::move(other)).chunks()[0];
  return true;
}

}  // namespace

std::optional<Environment> with_inputs_reordered(const compiler::LoopStep& step, const Environment& values) {
  const auto lies_in_source = [&](const Expr& input) {
    if (input.as<Range>() != nullptr) return false;
    const std::vector<Chunk>& chunks = values.at(input).vector().chunks();
    return chunks.size() == 1 && has_source(chunks[0]);
  };
  if (!std::ranges::all_of(step.loop.inputs, lies_in_source) || !ignores_order(step)) return std::nullopt;

  Exprs others = step.captures.values;
  for (const compiler::Target& target : step.targets) {
    if (target.operand) others.push_back(*target.operand);
  }
  Environment reordered = values;
  std::vector<std::int64_t> tiling;
  for (const Expr& input : step.loop.inputs) {
    Chunk chunk = values.at(input).vector().chunks()[0];
    const auto reads_input = [&](const Expr& other) { return mentions(other, input); };
    if (std::ranges::any_of(others, reads_input) || !reorder(chunk, tiling)) return std::nullopt;
    reordered.at(input) = Vector(std::move(chunk));
  }
  return reordered;
}

}  // namespace spotweld::runtime

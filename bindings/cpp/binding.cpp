#include <algorithm>
#include <functional>

#include <spotweld/binding.h>

#include "bindings/cpp/operands.h"
#include "ir/ops/components.h"
#include "ir/ops/sequences.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "runtime/graph/bind.h"

namespace spotweld::detail {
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

AnyLazy apply_to_each(std::string_view function, const std::vector<AnyLazy>& operands) {
  const ir::Lambda parsed = ir::parse(function);
  const auto call = [&](const ir::Exprs& arguments) { return applied(parsed, arguments); };
  if (std::ranges::any_of(parsed.parameters, [](const ir::Expr& one) { return one.type().is_nullable(); }))
    return broadcast(unwrap(operands), call);
  return broadcast(unwrap(operands),
                   [&](const ir::Exprs& elements) { return ir::ops::propagate_nulls(elements, call); });
}

AsText as_text(const AnyLazy& body, const std::vector<AnyLazy>& parameters) {
  const auto [program, inputs] = runtime::bind_graph(unwrap(body), unwrap(parameters));
  AsText parts{to_text(program)};
  for (const ir::Value& data : inputs)
    parts.data.push_back(
        wrap(ir::input(data, program.parameters[parameters.size() + parts.data.size()].type())));
  return parts;
}

bool may_read(const AnyLazy& graph, std::span<const std::byte> memory) {
  const auto [program, inputs] = runtime::bind_graph(unwrap(graph));
  bool is_found = false;
  const auto search = [&](const ir::Vector& vector, const Type& /*element*/) {
    for (const ir::Chunk& chunk : vector.chunks()) is_found = is_found || overlaps(chunk, memory);
    return vector;
  };
  // What is promised is made before the program runs.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].promise() == nullptr) map_vectors(inputs[i], program.parameters[i].type(), search);
  }
  return is_found;
}

Value as_input(const Value& result) {
  const auto unmarked = [](const ir::Vector& vector, const Type& /*element*/) {
    std::vector<ir::Chunk> chunks = vector.chunks();
    for (ir::Chunk& chunk : chunks) unmark(chunk);
    return ir::Vector(std::move(chunks));
  };
  return wrap(map_vectors(unwrap(result), result.type(), unmarked), result.type());
}

AnyLazy connected_groups(const AnyLazy& count, const AnyLazy& edges) {
  return wrap(ir::ops::join_groups(ir::ops::map(ir::range(unwrap(count)), std::identity()), unwrap(edges)));
}

}  // namespace spotweld::detail

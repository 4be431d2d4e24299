#include "compiler/passes/push_slices.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "compiler/passes/absorb_bindings.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

bool is_sliceable_map(const Expr& value) {
  const For* loop = appending_loop(value);
  return loop != nullptr && !traits(loop->body.body).may_fail && !traits(loop->body.body).has_check &&
         std::ranges::all_of(loop->inputs,
                             [](const Expr& input) { return input.as<Variable>() != nullptr; }) &&
         count_merges(*loop)[0].is_once();
}

std::optional<Expr> slice_of_map(const Expr& reader, const Binding& map) {
  const auto* wanted = reader.as<Slice>();
  if (wanted == nullptr) return std::nullopt;
  For loop = *whole_loop(map.value);
  Names names;
  const Expr start = names("start", wanted->start);
  // Slices of a zip's inputs may be of one length though the inputs are not.
  const Expr size =
      names("size", loop.inputs.size() == 1 ? wanted->size : min(wanted->size, common_length(loop.inputs)));
  for (Expr& input : loop.inputs) input = slice(input, start, size);
  const Expr index = std::exchange(loop.body.parameters[1], clone_variable(loop.index()));
  loop.body.body = let({{index, start + loop.index()}}, loop.body.body);
  return names.in(result(make(std::move(loop))));
}

}  // namespace

Expr push_slices(const Expr& program) { return absorb_bindings(program, is_sliceable_map, slice_of_map); }

}  // namespace spotweld::compiler

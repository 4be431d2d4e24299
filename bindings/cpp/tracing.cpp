#include "bindings/cpp/tracing.h"

#include <algorithm>
#include <array>
#include <utility>

#include "bindings/cpp/operands.h"
#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/data/leaves.h"
#include "ir/graph/bind.h"
#include "ir/ops/scalar/combiners.h"

namespace spotweld::detail {
namespace {

using ir::Expr;
using ir::Exprs;

// A combiner is part of a type, so it is a tree and not a lazy graph, and holds no data.
ir::Lambda as_closed_tree(std::string_view operation, const Exprs& parameters, const Expr& graph) {
  const auto refuse = [&] {
    ir::type_error(operation, "the combiner may read only its parameters and C++ numbers");
  };
  const ir::ExprSet known(parameters.begin(), parameters.end());
  if (!std::ranges::all_of(ir::parameters_of(graph), [&](const Expr& read) { return known.contains(read); }))
    refuse();
  auto [program, inputs] = ir::bind_graph(graph, parameters);
  ir::ExprMap<Expr> constants;
  for (; !inputs.empty(); inputs.pop_back(), program.parameters.pop_back()) {
    const Expr& input = program.parameters.back();
    if (!ir::is_flat(input.type())) refuse();
    constants.emplace(input, ir::literals(inputs.back(), input.type()));
  }
  return {program.parameters, substitute(program.body, constants)};
}

}  // namespace

ir::Combiner untyped(std::string_view operation, const AnyCombiner& combiner, const Type& type) {
  constexpr std::array kOps = {ir::BinaryOp::add, ir::BinaryOp::multiply, ir::BinaryOp::min,
                               ir::BinaryOp::max};
  if (!combiner.identity)
    return ir::ops::combiner_for(kOps.at(static_cast<std::size_t>(combiner.builtin)), type);
  const Exprs operands = {ir::variable("left", type), ir::variable("right", type)};
  const Expr both = unwrap(combiner.function(wrap(operands[0]), wrap(operands[1])));
  return ir::Combiner(ir::CustomCombiner{
      .identity = as_closed_tree(operation, {}, conform(operation, unwrap(*combiner.identity), type)).body,
      .function = as_closed_tree(operation, operands, conform(operation, both, type)),
      .is_commutative = combiner.is_commutative,
      .has_true_identity = false});
}

}  // namespace spotweld::detail

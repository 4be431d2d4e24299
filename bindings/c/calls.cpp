#include "bindings/c/calls.h"

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/tracing.h"
#include "ir/core/build.h"
#include "ir/data/leaves.h"
#include "ir/graph/bind.h"

namespace spotweld::c {
namespace {

using detail::unwrap;
using ir::Exprs;

// A node's body is a graph, and each call needs a copy of its own.
ir::ops::Callable callable(const std::string& name, const spotweld_node& node) {
  Exprs variables = unwrap(*node.parameters);
  const ir::ExprSet own(variables.begin(), variables.end());
  Exprs captured;
  for (const ir::Expr& read : ir::parameters_of(unwrap(node.value))) {
    if (!own.contains(read)) variables.push_back(captured.emplace_back(read));
  }
  const auto [program, inputs] = ir::bind_graph(unwrap(node.value), variables);
  for (const ir::Value& data : inputs)
    captured.push_back(ir::input(data, program.parameters[own.size() + captured.size()].type()));
  return {[name, function = program, captured, count = own.size()](Exprs arguments) {
    if (arguments.size() != count)
      ir::type_error(name, fmt::format("calls its function with {} argument(s), but that takes {}",
                                       arguments.size(), count));
    arguments.insert(arguments.end(), captured.begin(), captured.end());
    return detail::applied(function, arguments);
  }};
}

}  // namespace

AnyLazy call(const std::string& name, std::span<spotweld_node* const> arguments) {
  std::vector<ir::ops::Argument> given;
  for (const spotweld_node* node : arguments) {
    given.push_back(needed(node, "a node")->parameters ? ir::ops::Argument{callable(name, *node)}
                                                       : ir::ops::Argument{unwrap(node->value)});
  }
  return detail::wrap(detail::call_spelled(name, given));
}

}  // namespace spotweld::c

#include "bindings/c/calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bindings/cpp/access.h"
#include "ir/core/build.h"
#include "ir/data/leaves.h"
#include "ir/graph/bind.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/text/builtins.h"

namespace spotweld::c {
namespace {

using detail::unwrap;
using ir::Exprs;
using ir::text::Builtin;

// A node's body is a graph, and each call needs a copy of its own.
ir::text::Callable callable(const std::string& name, const spotweld_node& node) {
  if (!node.parameters)
    ir::type_error(name, "takes a function, from spotweld_function, but was given a value");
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

ir::Combiner combiner(const std::string& name, const AnyLazy& spelled, const Type& values) {
  const std::optional<Value> text = detail::held_data(spelled);
  if (const auto found =
          text && text->type().is_string() ? ir::ops::find_combiner(text->text(), values) : std::nullopt)
    return *found;
  ir::type_error(name, "the combiner must be one of the strings +, *, min, max, argmin and argmax");
}

const Builtin& find_builtin(const std::string& name, bool has_type, std::size_t count) {
  const auto [first, last] = ir::text::builtins().equal_range(name);
  if (first == last)
    throw Error(ErrorCode::invalid_program, "call", fmt::format("there is no function '{}'", name));
  std::vector<std::string> counts;
  for (auto entry = first; entry != last; ++entry) {
    const Builtin& builtin = entry->second;
    if (builtin.takes_type != has_type)
      ir::type_error(name, has_type ? "takes no type" : "takes a type, as in " + name + "[T]");
    if (count == builtin.parameters.size() || (count > builtin.parameters.size() && builtin.takes_more))
      return builtin;
    counts.push_back(std::to_string(builtin.parameters.size()) + (builtin.takes_more ? " or more" : ""));
  }
  ir::type_error(name, fmt::format("takes {} argument(s), not {}", fmt::join(counts, " or "), count));
}

}  // namespace

AnyLazy call(const std::string& name, std::span<spotweld_node* const> arguments) {
  if (std::optional<AnyLazy> result = call_operation(name, arguments)) return *result;
  const std::size_t bracket = name.ends_with(']') ? name.find('[') : std::string::npos;
  const Builtin& builtin =
      find_builtin(name.substr(0, bracket), bracket != std::string::npos, arguments.size());
  ir::text::Holes none;
  ir::text::Call given{none};
  if (builtin.takes_type) given.type = parse_type(name.substr(bracket + 1, name.size() - bracket - 2));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const char kind = i < builtin.parameters.size() ? builtin.parameters[i] : 'v';
    if (kind == 'v') given.values.push_back(unwrap(value_of(arguments[i])));
    if (kind == 'f') given.functions.push_back(callable(name, *needed(arguments[i], "a node")));
    if (kind == 'c') given.combiner = std::bind_front(combiner, name, value_of(arguments[i]));
  }
  return detail::wrap(builtin.build(given));
}

}  // namespace spotweld::c

#include "bindings/substrait/substrait.h"

#include <spotweld/substrait.h>

#include "bindings/cpp/access.h"

namespace spotweld {

AnyLazy from_substrait(std::string_view plan, const std::map<std::string, AnyLazy>& tables) {
  std::map<std::string, ir::Expr> graphs;
  for (const auto& [name, table] : tables) graphs.emplace(name, detail::unwrap(table));
  return detail::wrap(substrait::read_plan(plan, std::move(graphs)));
}

AnyLazy apply_substrait(std::string_view expressions, const AnyLazy& table) {
  return detail::wrap(substrait::read_extended_expression(expressions, detail::unwrap(table)));
}

Program compile_substrait(std::string_view expressions, const Context& context) {
  const ir::Lambda function = substrait::extended_expression_as_function(expressions);
  std::vector<AnyLazy> parameters;
  for (const ir::Expr& parameter : function.parameters) parameters.push_back(detail::wrap(parameter));
  return context.compile(parameters, {detail::wrap(function.body)});
}

}  // namespace spotweld

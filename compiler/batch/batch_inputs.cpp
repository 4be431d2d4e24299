#include "compiler/batch/batch_inputs.h"

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {

using namespace ir;

Expr Encoding::decode(std::size_t column, const Expr& position, const Expr& stored,
                      std::span<const Expr> given) const {
  const Lambda& decoder = decoders[column];
  Names names;
  ExprMap<Expr> operands = {{decoder.parameters[0], names("position", position)},
                            {decoder.parameters[1], names("stored", stored)}};
  for (std::size_t i = 0; i < given.size(); ++i) operands.emplace(tables[i], given[i]);
  return names.in(refresh(decoder.body, std::move(operands)));
}

BatchInputs::BatchInputs(const Lambda& program, const Encoding& stored_as)
    : encoding(stored_as), selection(variable("selection", Type::vector(ScalarKind::u32))) {
  for (const Expr& parameter : program.parameters) {
    const std::size_t column = columns.size();
    if (column == encoding.decoders.size()) {
      constants.push_back(parameter);
      continue;
    }
    columns.push_back(parameter);
    stored.push_back(variable(parameter.as<Variable>()->name,
                              Type::vector(encoding.decoders[column].parameters[1].type())));
  }
}

Exprs BatchInputs::all() const {
  Exprs variables = constants;
  variables.insert(variables.end(), encoding.tables.begin(), encoding.tables.end());
  variables.insert(variables.end(), stored.begin(), stored.end());
  return variables;
}

}  // namespace spotweld::compiler

#include "compiler/analysis/result_parts.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Moves `part` one step toward its source, if it can.
bool step_back(ResultPart& part, ExprMap<Expr>& definitions) {
  const Expr expr = part.origin;
  if (const auto defined = definitions.find(expr); defined != definitions.end()) {
    part.origin = defined->second;
  } else if (const auto* let = expr.as<Let>()) {
    for (const auto& [variable, value] : let->bindings) definitions.emplace(variable, value);
    part.origin = let->body;
  } else if (const auto* check = expr.as<Check>()) {
    part.origin = check->value;
  } else if (const auto* field = expr.as<GetField>()) {
    part.path.insert(part.path.begin(), field->index);
    part.origin = field->structure;
  } else if (const auto* written = expr.as<MakeStruct>()) {
    part.origin = written->values[part.path.front()];
    part.path.erase(part.path.begin());
  } else {
    return false;
  }
  return true;
}

void trace(ResultPart part, ExprMap<Expr>& definitions, std::vector<ResultPart>& parts) {
  while (step_back(part, definitions)) {
  }
  const auto* zip = part.origin.as<Zip>();
  if (zip == nullptr) return parts.push_back(std::move(part));
  for (const Expr& vector : zip->vectors) {
    trace({vector, {}, part.first_column}, definitions, parts);
    part.first_column += leaves(vector.type().element()).size();
  }
}

}  // namespace

std::vector<ResultPart> result_parts(const Expr& vector, ExprMap<Expr> definitions) {
  std::vector<ResultPart> parts;
  if (vector.type().is_vector() && is_flat(vector.type().element())) trace({vector}, definitions, parts);
  return parts;
}

}  // namespace spotweld::compiler

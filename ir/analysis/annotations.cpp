#include "ir/analysis/annotations.h"

#include <string>
#include <utility>

#include "ir/core/build.h"

namespace spotweld::ir {

// An annotated value is the last field of {operands..., tag, value}. The tag is an empty struct, with the
// name as its type's origin.
Expr annotate(const Expr& value, std::string_view name, Exprs operands) {
  const Expr nothing = tuple({});
  operands.push_back(with_origins(nothing.type().with_origin(std::string(name)), nothing));
  operands.push_back(value);
  const std::size_t last = operands.size() - 1;
  return tuple(std::move(operands))[last];
}

std::optional<std::span<const Expr>> annotation(const Expr& expr, std::string_view name) {
  const auto* picked = expr.as<GetField>();
  const auto* parts = picked != nullptr && picked->index > 0 ? picked->structure.as<MakeStruct>() : nullptr;
  if (parts == nullptr || parts->values[picked->index - 1].type().origin() != name) return std::nullopt;
  return std::span(parts->values).first(picked->index - 1);
}

Expr without_annotation(const Expr& expr) {
  const auto* picked = expr.as<GetField>();
  const auto* parts = picked != nullptr ? picked->structure.as<MakeStruct>() : nullptr;
  return parts != nullptr ? parts->values[picked->index] : expr;
}

}  // namespace spotweld::ir

#include "ir/ops/basic/arguments.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/data/elements.h"

namespace spotweld::ir::ops {

std::optional<Value> constant_payload(const Expr& value) {
  const std::optional<Value> known = known_value(value);
  if (!known || !value.type().is_nullable()) return known;
  const Value::Fields& parts = known->fields();
  return parts[kIsValid].scalar().as<bool>() ? std::optional(parts[kPayload]) : std::nullopt;
}

std::optional<std::string> constant_text(const Expr& text) {
  const bool is_literal = text.type() == Type::vector(ScalarKind::i8) && held_value(text) == nullptr;
  if (!is_literal && !text.type().non_null().is_string()) return std::nullopt;
  // An empty one is written as a builder's result.
  const auto* labelled = text.as<As>();
  const auto* built = (labelled != nullptr ? labelled->operand : text).as<Result>();
  if (built != nullptr && built->builder.as<NewBuilder>() != nullptr &&
      as_builder(built->builder.type())->kind == BuilderKind::append)
    return "";
  const std::optional<Value> bytes = constant_payload(text);
  if (!bytes) return std::nullopt;
  std::string spelled;
  for (const Value& byte : elements_of(bytes->vector())) spelled += byte.scalar().as<char>();
  return spelled;
}

std::string expect_constant_text(std::string_view operation, std::string_view role, const Expr& text) {
  if (std::optional<std::string> spelled = constant_text(text)) return *std::move(spelled);
  type_error(operation, fmt::format("{} must be a constant string", role));
}

Expr as_count(const Expr& integer) {
  if (size_of(integer.type().scalar()) < size_of(ScalarKind::i64)) return cast(ScalarKind::i64, integer);
  return max(cast(ScalarKind::i64, min(integer, kHugeCount)), -kHugeCount);
}

std::optional<std::int64_t> constant_count(const Expr& integer) {
  const std::optional<Value> known = constant_payload(integer);
  if (!known || !known->is_scalar()) return std::nullopt;
  constexpr auto kLimit = static_cast<double>(kHugeCount);
  const auto number = convert(known->scalar(), ScalarKind::f64).as<double>();
  return static_cast<std::int64_t>(std::clamp(number, -kLimit, kLimit));
}

Expr call_library(const Functions& functions, std::string_view name, Exprs arguments) {
  const Function& function = functions.at(std::string(name));
  if (!std::ranges::equal(arguments, function.parameters, {}, &Expr::type))
    type_error("cudf", fmt::format("'{}' does not take such arguments", name));
  return make(Extern{std::string(name), function.result, std::move(arguments), function.address});
}

}  // namespace spotweld::ir::ops

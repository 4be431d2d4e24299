#include "ir/ops/strings/strings.h"

#include <algorithm>
#include <array>

#include <spotweld/strings.h>

#include "bindings/cpp/operands.h"
#include "ir/core/error.h"

namespace spotweld::detail {
namespace {

using ir::Expr;
using ir::Exprs;
namespace ops = ir::ops;

struct StringFunction {
  std::string_view name;
  Expr (*build)(const Exprs&);
};

constexpr auto kStringFunctions = std::to_array<StringFunction>({
    {"length", [](const Exprs& x) { return ops::character_length(x[0]); }},
    {"byte_length", [](const Exprs& x) { return ops::byte_length(x[0]); }},
    {"starts_with", [](const Exprs& x) { return ops::starts_with(x[0], x[1]); }},
    {"ends_with", [](const Exprs& x) { return ops::ends_with(x[0], x[1]); }},
    {"contains", [](const Exprs& x) { return ops::contains_substring(x[0], x[1]); }},
    {"find", [](const Exprs& x) { return ops::find_substring(x[0], x[1]); }},
    {"substring", [](const Exprs& x) { return ops::substring(x[0], x[1], x[2]); }},
    {"split", [](const Exprs& x) { return ops::split(x[0], x[1]); }},
    {"words", [](const Exprs& x) { return ops::words(x[0]); }},
    {"lower_ascii", [](const Exprs& x) { return ops::lower_ascii(x[0]); }},
    {"upper_ascii", [](const Exprs& x) { return ops::upper_ascii(x[0]); }},
    {"bytes", [](const Exprs& x) { return ops::string_bytes(x[0]); }},
    {"concat", ops::concat},
});

}  // namespace

AnyLazy string_function(std::string_view name, const std::vector<AnyLazy>& arguments) {
  const auto* const function = std::ranges::find(kStringFunctions, name, &StringFunction::name);
  ensure(function != kStringFunctions.end(), "an unknown string function");
  return broadcast(unwrap(arguments), function->build);
}

AnyLazy string_from_bytes(const AnyLazy& bytes) {
  if (payload_type(bytes).is_vector()) return broadcast(bytes, ops::string_from_bytes);
  return wrap(ops::string_from_bytes(unwrap(bytes)));
}

}  // namespace spotweld::detail

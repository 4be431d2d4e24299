#include "ir/ops/basic/operation.h"

#include <algorithm>
#include <charconv>

#include "ir/core/error.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"

namespace spotweld::ir::ops {
namespace {

// Gives what comes before `separator`, and leaves in `text` what comes after.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), front.size() + separator.size()));
  return front;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  const bool has_it = text.ends_with(suffix);
  if (has_it) text.remove_suffix(suffix.size());
  return has_it;
}

Scalar default_number(std::string_view type, std::string_view text) {
  double number = text == "true" ? 1 : 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  for (int i = 0; i <= static_cast<int>(ScalarKind::f64); ++i) {
    if (const auto kind = static_cast<ScalarKind>(i); name_of(kind) == type)
      return convert(Scalar::of(number), kind);
  }
  internal_error("an operation's parameter is of an unknown kind");
}

Parameter read_parameter(std::string_view text) {
  using enum Parameter::Kind;
  const bool may_be_absent = take_suffix(text, "?");
  Parameter parameter{.name = std::string(take_until(text, ": ")), .is_optional = may_be_absent};
  if (text.empty()) return parameter;
  if (text == "key" || text == "function" || text == "combiner") {
    parameter.kind = text == "key" ? key : text == "function" ? function : combiner;
  } else if (text.find('|') != std::string_view::npos) {
    parameter.kind = choice;
    parameter.is_optional = true;
    while (!text.empty()) parameter.choices.emplace_back(take_until(text, "|"));
  } else {
    const std::string_view type = take_until(text, " = ");
    parameter.kind = number;
    parameter.is_optional = !text.empty();
    parameter.fallback = default_number(type, text);
  }
  return parameter;
}

const std::pair<const Parameter*, Scalar>& option_named(const Call& call, std::string_view name) {
  const auto found =
      std::ranges::find_if(call.options, [&](const auto& one) { return one.first->name == name; });
  ensure(found != call.options.end(), "an operation reads an option that it does not declare");
  return *found;
}

}  // namespace

std::optional<Expr> Call::optional(std::size_t value) const {
  return value < values.size() ? std::optional(values[value]) : std::nullopt;
}

Scalar Call::find_option(std::string_view name) const { return option_named(*this, name).second; }

bool Call::chooses(std::string_view name, std::string_view word) const {
  const auto& [parameter, position] = option_named(*this, name);
  return parameter->choices.at(position.bits) == word;
}

Expr number_input(Scalar number) { return input(number, number.kind); }

const Parameter& Operation::parameter(std::size_t position) const {
  return parameters[std::min(position, parameters.size() - 1)];
}

Build::Build(Expr (*build)(const Expr&)) : function([build](const Call& a) { return build(a[0]); }) {}
Build::Build(Expr (*build)(const Expr&, const Expr&))
    : function([build](const Call& a) { return build(a[0], a[1]); }) {}
Build::Build(Expr (*build)(const Expr&, const Expr&, const Expr&))
    : function([build](const Call& a) { return build(a[0], a[1], a[2]); }) {}
Build::Build(Expr (*build)(const Expr&, const UnaryFunction&))
    : function([build](const Call& a) { return build(a[0], a.functions[0]); }) {}

Operation& Operations::add(std::string_view signature, std::string_view summary, Build build) {
  Operation& operation = all.emplace_back(Operation{std::string(signature), std::string(summary), group});
  operation.build = std::move(build.function);
  std::string_view name = take_until(signature, "(");
  operation.takes_type = take_suffix(name, "[T]");
  operation.name = name;
  take_suffix(signature, ")");
  operation.takes_more = take_suffix(signature, "...");
  while (!signature.empty()) {
    if (!operation.parameters.emplace_back(read_parameter(take_until(signature, ", "))).is_optional)
      operation.required = operation.parameters.size();
  }
  return operation;
}

Operation& Operations::add_tree(std::string_view signature, std::string_view summary, Build build) {
  Operation& operation = add(signature, summary, std::move(build));
  operation.is_tree = true;
  return operation;
}

}  // namespace spotweld::ir::ops

#include "bindings/cli/inputs/arguments.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <spotweld/binding.h>
#include <spotweld/error.h>
#include <spotweld/npy.h>

#include "bindings/cli/json/json_reader.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

using Parameters = std::vector<Program::Parameter>;

[[noreturn]] void refuse(const std::string& fault, const Parameters& parameters) {
  throw UsageError(fmt::format("{}\n  hint: the program takes {}", fault,
                               parameters.empty() ? "no values" : declaration_of(parameters)));
}

/// The text of each parameter's value, by name.
std::map<std::string, std::string> match(const std::vector<std::string>& assignments,
                                         const Parameters& parameters) {
  std::map<std::string, std::string> texts;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      refuse("expected NAME=VALUE, but got " + excerpt(assignment), parameters);
    const std::string name = assignment.substr(0, equals);
    if (std::ranges::find(parameters, name, &Program::Parameter::name) == parameters.end())
      refuse("there is no parameter " + excerpt(name), parameters);
    if (!texts.emplace(name, assignment.substr(equals + 1)).second)
      throw UsageError(fmt::format("the parameter '{}' is given twice", name));
  }
  for (const Program::Parameter& parameter : parameters) {
    if (!texts.contains(parameter.name))
      refuse(fmt::format("the parameter '{0}' needs a value, as {0}=VALUE", parameter.name), parameters);
  }
  return texts;
}

Type innermost(const Type& type) { return type.is_vector() ? innermost(type.element()) : type; }
int rank_of(const Type& type) { return type.is_vector() ? 1 + rank_of(type.element()) : 0; }

// NumPy has no dates, and its users seldom choose a unit.
bool is_same_sort(const Type& held, const Type& wanted) {
  if (held.is(LogicalKind::duration)) return wanted.is(LogicalKind::duration);
  if (!held.is(LogicalKind::timestamp)) return held == wanted;
  return wanted.is(LogicalKind::date) || (wanted.is(LogicalKind::timestamp) && wanted.logical().zone.empty());
}

Value read_array(const std::string& path, const Program::Parameter& parameter, const Context& context) {
  if (path.empty())
    throw Error(ErrorCode::invalid_value, parameter.name, "expected the path of an .npy file after '@'");
  const AnyLazy array = load_npy(path);
  if (array.type() == parameter.type) return context.evaluate(array);
  const Type held = innermost(array.type());
  const Type wanted = innermost(parameter.type);
  if (rank_of(array.type()) != rank_of(parameter.type) || !is_same_sort(held.non_null(), wanted.non_null())) {
    throw Error(
        ErrorCode::type_mismatch, parameter.name,
        fmt::format("the parameter is {}, but {} holds {}\n"
                    "  hint: declare the parameter as the file's type, or save the array as the parameter's",
                    parameter.type.to_string(), path, array.type().to_string()));
  }
  if (held.is_nullable() && !wanted.is_nullable()) {
    throw Error(ErrorCode::type_mismatch, parameter.name,
                fmt::format("{} holds NaT, which is null\n  hint: declare the elements as {}", path,
                            Type::nullable(wanted).to_string()));
  }
  try {
    const Value converted = context.evaluate(detail::cast_exactly(parameter.type, array));
    return parameter.type.is_nullable() ? Value::nullable(converted) : converted;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::overflow) throw;
    throw Error(error.code(), parameter.name, fmt::format("{}: {}", path, message_of(error)));
  }
}

}  // namespace

std::string declaration_of(const Parameters& parameters) {
  std::vector<std::string> declared;
  for (const auto& [name, type] : parameters) declared.push_back(name + ": " + type.to_string());
  return fmt::format("|{}|", fmt::join(declared, ", "));
}

std::vector<Value> read_arguments(const std::vector<std::string>& assignments, const Parameters& parameters,
                                  const Context& context) {
  const auto texts = match(assignments, parameters);
  std::vector<Value> arguments;
  for (const Program::Parameter& parameter : parameters) {
    const std::string& text = texts.at(parameter.name);
    arguments.push_back(text.starts_with('@') ? read_array(text.substr(1), parameter, context)
                                              : read_json(text, parameter));
  }
  return arguments;
}

}  // namespace spotweld::cli

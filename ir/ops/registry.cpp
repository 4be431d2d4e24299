#include "ir/ops/registry.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/analysis/constants.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/casts/float_text.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/strings/regexp_calls.h"

namespace spotweld::ir::ops {

// Each of these ends the file that has its operations' code. They are called from here, and do not register
// themselves, so that no linker drops one and none depends on the order in which statics are made.
using Declare = void(Operations&);
Declare declare_language, declare_sequences, declare_aggregates, declare_sorting, declare_grouping,
    declare_joins, declare_partials, declare_nulls, declare_null_choices, declare_strings, declare_elementary,
    declare_checked, declare_serialization, declare_reindex, declare_accumulate, declare_scatter_csr,
    declare_matrix, declare_matrix_forms, declare_matrix_cells, declare_matrix_mask, declare_matrix_selection,
    declare_matrix_names, declare_matrix_stacking, declare_matrix_arithmetic, declare_matrix_statistics,
    declare_matrix_products, declare_crop_ranges, declare_range_batches, declare_pack, declare_shingles,
    declare_generators, declare_signatures, declare_lsh, declare_near_duplicates, declare_special,
    declare_statistics, declare_letter_case, declare_like, declare_substrings, declare_editing,
    declare_regexp, declare_comparisons, declare_casts, declare_rounding, declare_factorial,
    declare_typed_decimals, declare_saturating, declare_date_parts, declare_time_rounding,
    declare_zone_changes, declare_time_formats, declare_tables;

namespace {

struct Registry {
  Registry() {
    add_group("The language", {declare_language});
    add_group("Vectors", {declare_sequences});
    add_group("Aggregates", {declare_aggregates});
    add_group("Sorting", {declare_sorting});
    add_group("Statistics", {declare_statistics});
    add_group("Grouping", {declare_grouping});
    add_group("Joins", {declare_joins});
    add_group("Tables", {declare_tables});
    add_group("Partial results", {declare_partials});
    add_group("Nulls", {declare_nulls, declare_null_choices});
    add_group("Comparisons", {declare_comparisons});
    add_group("Casts", {declare_casts});
    add_group("Strings", {declare_strings, declare_substrings, declare_editing, declare_letter_case});
    add_group("Patterns", {declare_like, declare_regexp});
    add_group("Dates and times",
              {declare_date_parts, declare_time_rounding, declare_zone_changes, declare_time_formats});
    add_group("Numbers", {declare_elementary, declare_special, declare_rounding, declare_factorial});
    add_group("Checked arithmetic", {declare_checked, declare_saturating, declare_typed_decimals});
    add_group("Serialisation", {declare_serialization});
    add_group("Ids", {declare_reindex, declare_accumulate});
    add_group("Sparse matrices",
              {declare_scatter_csr, declare_matrix, declare_matrix_forms, declare_matrix_selection,
               declare_matrix_names, declare_matrix_cells, declare_matrix_mask, declare_matrix_stacking,
               declare_matrix_arithmetic, declare_matrix_statistics, declare_matrix_products});
    add_group("Ranges", {declare_crop_ranges, declare_range_batches, declare_pack});
    add_group("Signatures", {declare_shingles, declare_generators, declare_signatures});
    add_group("Near-duplicates", {declare_lsh, declare_near_duplicates});
    for (const Operation& operation : operations.all) by_name[operation.name].push_back(&operation);
  }

  void add_group(std::string_view heading, std::initializer_list<Declare*> files) {
    operations.group = heading;
    for (Declare* declare : files) declare(operations);
  }

  Operations operations;
  std::unordered_map<std::string_view, std::vector<const Operation*>> by_name;
};

const Registry& registry() {
  static const Registry kRegistry;
  return kRegistry;
}

std::string count_of_arguments(const Operation& operation) {
  const std::size_t least = operation.required;
  const std::size_t most = operation.parameters.size();
  if (operation.takes_more) return fmt::format("{} or more", least);
  return least == most ? std::to_string(least)
                       : fmt::format("{} {} {}", least, most == least + 1 ? "or" : "to", most);
}

std::optional<std::string> word_in(const Argument& argument) {
  if (const auto* word = std::get_if<std::string>(&argument.value)) return *word;
  const auto* node = std::get_if<Expr>(&argument.value);
  return node != nullptr && node->type().is_string() ? constant_text(*node) : std::nullopt;
}

std::optional<Scalar> number_in(const Argument& argument) {
  const auto* node = std::get_if<Expr>(&argument.value);
  return node != nullptr ? known_scalar(*node) : std::nullopt;
}

Scalar number_option(const Operation& operation, std::size_t position, const Argument& argument) {
  const Parameter& parameter = operation.parameters[position];
  const std::optional<Scalar> number = number_in(argument);
  if (!number) {
    type_error(operation.name,
               fmt::format("argument {} must be a number that is a constant, as the option '{}'",
                           position + 1, parameter.name));
  }
  const ScalarKind kind = parameter.fallback.kind;
  if (fits(*number, kind)) return convert(*number, kind);
  throw Error(
      ErrorCode::invalid_value, operation.name,
      fmt::format("{} does not fit {}, the type of '{}'", to_string(*number), name_of(kind), parameter.name));
}

// A choice is given as its word, or as its position.
Scalar choice_option(const Operation& operation, const Parameter& parameter, const Argument& argument) {
  const std::vector<std::string>& choices = parameter.choices;
  std::int64_t position = -1;
  std::string given;
  if (const std::optional<std::string> word = word_in(argument)) {
    position = std::ranges::find(choices, *word) - choices.begin();
    given = ", not '" + *word + "'";
  } else if (const std::optional<Scalar> number = number_in(argument)) {
    if (fits(*number, ScalarKind::i64)) position = convert(*number, ScalarKind::i64).as<std::int64_t>();
    given = ", not " + to_string(*number);
  }
  if (position >= 0 && position < std::ssize(choices)) return Scalar::of(position);
  throw Error(ErrorCode::invalid_value, operation.name,
              fmt::format("'{}' must be one of the constant strings {}{}", parameter.name,
                          fmt::join(choices, ", "), given));
}

CombinerFor combiner_in(const Operation& operation, const Argument& argument) {
  if (const auto* given = std::get_if<CombinerFor>(&argument.value)) return *given;
  return [&operation, word = word_in(argument)](const Type& values) {
    if (const auto found = word ? find_combiner(*word, values) : std::nullopt) return *found;
    type_error(operation.name,
               "the combiner must be one of the strings +, *, min, max, mean, argmin and argmax");
  };
}

// The argument of each parameter, or null.
std::vector<const Argument*> in_order(const Operation& operation, std::span<const Argument> arguments) {
  const std::vector<Parameter>& parameters = operation.parameters;
  std::vector<const Argument*> placed(std::max(parameters.size(), arguments.size()));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view name = arguments[i].name;
    const std::size_t position =
        name.empty() ? i : std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
    if (!name.empty() && position == parameters.size())
      type_error(operation.name, fmt::format("has no parameter '{}'; it is {}", name, operation.signature));
    if (std::exchange(placed[position], &arguments[i]) != nullptr)
      type_error(operation.name, fmt::format("'{}' is given twice", operation.parameter(position).name));
  }
  return placed;
}

}  // namespace

const std::deque<Operation>& all_operations() { return registry().operations.all; }

const Functions& library_functions() {
  static const Functions kFunctions = [] {
    Functions all = regexp_functions();
    all.insert(float_text_functions().begin(), float_text_functions().end());
    return all;
  }();
  return kFunctions;
}

const Operation& find_operation(std::string_view name, std::size_t arguments, bool has_type) {
  const auto found = registry().by_name.find(name);
  if (found == registry().by_name.end())
    throw Error(ErrorCode::invalid_program, "call", fmt::format("there is no function '{}'", name));
  for (const Operation* operation : found->second) {
    if (operation->takes_type != has_type)
      type_error(name, has_type ? "takes no type" : fmt::format("takes a type, as in {}[T]", name));
    if (arguments >= operation->required &&
        (arguments <= operation->parameters.size() || operation->takes_more))
      return *operation;
  }
  std::vector<std::string> counts;
  for (const Operation* operation : found->second) counts.push_back(count_of_arguments(*operation));
  type_error(name, fmt::format("takes {} argument(s), not {}", fmt::join(counts, " or "), arguments));
}

Call bind_arguments(const Operation& operation, std::span<const Argument> arguments) {
  using Kind = Parameter::Kind;
  Call call{.fit = coerce};
  const std::vector<const Argument*> placed = in_order(operation, arguments);
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const Parameter& parameter = operation.parameter(i);
    const Argument* argument = placed[i];
    if (argument == nullptr) {
      if (!parameter.is_optional)
        type_error(operation.name, fmt::format("'{}' is not given", parameter.name));
      if (parameter.is_option()) call.options.emplace_back(&parameter, parameter.fallback);
    } else if (parameter.kind == Kind::number) {
      call.options.emplace_back(&parameter, number_option(operation, i, *argument));
    } else if (parameter.kind == Kind::choice) {
      call.options.emplace_back(&parameter, choice_option(operation, parameter, *argument));
    } else if (parameter.kind == Kind::combiner) {
      call.combiner = combiner_in(operation, *argument);
    } else if (parameter.kind == Kind::function) {
      const auto* function = std::get_if<Callable>(&argument->value);
      if (function == nullptr)
        type_error(operation.name, fmt::format("takes a function as argument {}", i + 1));
      call.functions.push_back(*function);
    } else {
      const auto* value = std::get_if<Expr>(&argument->value);
      if (value == nullptr) type_error(operation.name, fmt::format("takes a value as argument {}", i + 1));
      call.values.push_back(*value);
    }
  }
  return call;
}

Expr call_operation(std::string_view name, std::span<const Argument> arguments,
                    const std::optional<Type>& type) {
  const Operation& operation = find_operation(name, arguments.size(), type.has_value());
  Call call = bind_arguments(operation, arguments);
  call.type = type;
  return operation.build(call);
}

Expr call_on_values(std::string_view name, const Exprs& values, const std::optional<Type>& type) {
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const Expr& value : values) arguments.emplace_back(value);
  return call_operation(name, arguments, type);
}

}  // namespace spotweld::ir::ops

#pragma once

// Every operation, by name. IR text, C++, C, Python and SQL all call through here.

#include <span>
#include <variant>

#include "ir/ops/basic/operation.h"

namespace spotweld::ir::ops {

/// In the order of the reference page. A name may have several entries, for different numbers of arguments.
const std::deque<Operation>& all_operations();

/// The functions of the host's that operations call. IR text may name them, so that a printed program reads
/// back.
const Functions& library_functions();

/// Throws unless an operation of that name takes so many arguments, and a type or none.
const Operation& find_operation(std::string_view name, std::size_t arguments, bool has_type);

struct Argument {
  /// A choice or a combiner may be spelled, as a `std::string` or as an input that holds a string.
  std::variant<Expr, Callable, CombinerFor, std::string> value;
  std::string_view name;  ///< Of its parameter, unless it goes by position.
};

/// Sorts the arguments by kind, checks the options, and fills in their defaults.
Call bind_arguments(const Operation& operation, std::span<const Argument> arguments);

/// The lazy graph of an operation.
Expr call_operation(std::string_view name, std::span<const Argument> arguments,
                    const std::optional<Type>& type = std::nullopt);
Expr call_on_values(std::string_view name, const Exprs& values,
                    const std::optional<Type>& type = std::nullopt);

}  // namespace spotweld::ir::ops

#pragma once

// Substrait's scalar functions, and DataFusion's names for some of them, as Spotweld's operations.

#include <limits>
#include <map>

#include "bindings/substrait/function_call.h"
#include "ir/ops/registry.h"

namespace spotweld::substrait {

Typed call_scalar_function(FunctionCall& call);

Typed casted(const Typed& input, const Type& type, ir::ops::OnOverflow on_overflow);

/// A comparison. As in SQL, NaN equals NaN and is greater than every number, except in Arrow's expressions.
ir::Expr compared(ir::BinaryOp op, const ir::Expr& left, const ir::Expr& right, const Scope& scope);
/// The same for `==`, as a planner takes it.
ir::ops::Condition equality(const ir::Expr& left, const ir::Expr& right, const Scope& scope);
/// SQL's IN, AND and OR.
ir::Expr is_among(const ir::Expr& value, const ir::Exprs& choices);
ir::Expr all_of(std::span<const ir::Expr> truths);
ir::Expr any_of(std::span<const ir::Expr> truths);

/// An argument of an operation: a value, or an option's word.
struct Operand : ir::ops::Argument {
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(const ir::Expr& value) : Argument{value} {}
  Operand(std::string_view word) : Argument{std::string(word)} {}
  Operand(const char* word) : Argument{std::string(word)} {}
  // NOLINTEND(google-explicit-constructor)
};

/// An operation of the registry.
ir::Expr operation(std::string_view name, const std::vector<Operand>& operands,
                   const std::optional<Type>& type = std::nullopt);

class ScalarFunctions {
 public:
  static constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();
  struct Form {
    std::size_t least;  ///< How many values it takes.
    std::size_t most;
    std::function<ir::Expr(FunctionCall&)> build;
  };

  void add(std::string_view name, std::size_t least, std::size_t most,
           std::function<ir::Expr(FunctionCall&)> build) {
    by_name.emplace(name, Form{least, most, std::move(build)});
  }
  /// One that is an operation on the same values.
  void add(std::string_view name, std::size_t least, std::size_t most, std::string_view operation) {
    add(name, least, most,
        [operation](const FunctionCall& call) { return ir::ops::call_on_values(operation, call.values()); });
  }

  std::map<std::string_view, Form> by_name;
};

// Each has a file of its name.
void add_number_functions(ScalarFunctions& functions);
void add_string_functions(ScalarFunctions& functions);
void add_time_functions(ScalarFunctions& functions);
void add_list_functions(ScalarFunctions& functions);

}  // namespace spotweld::substrait

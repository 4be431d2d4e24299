#pragma once

// What a SQL function is, apart from how DuckDB calls it.

#include <algorithm>
#include <functional>
#include <variant>

#include "bindings/duckdb/sql_type.h"
#include "ir/core/build.h"

namespace spotweld::duckdb {

/// An argument that a program is compiled for: its text, or a size.
using Constant = std::variant<std::int64_t, std::string>;

/// One use of a function, for which a program is to be written.
struct Call {
  /// Adds the function's argument at `position` as the next that is no constant.
  void add_argument(idx_t position, duckdb_logical_type type);
  /// The next argument that is no constant, as a vector of `element`. It is converted by value.
  /// An aggregate leaves out the rows in which it is null, unless `element` is nullable.
  ir::Expr column(const Type& element);
  [[nodiscard]] std::int64_t number(std::size_t constant) const {
    return std::get<std::int64_t>(constants[constant]);
  }

  std::string function;
  std::vector<Constant> constants;
  std::vector<SqlType> types;    ///< Of the columns.
  std::vector<idx_t> positions;  ///< Of the columns among the arguments.
  ir::Exprs parameters;          ///< The columns as they are read.
};

struct Definition {
  enum class Kind : std::uint8_t { scalar, aggregate };

  [[nodiscard]] char letter_at(idx_t argument) const {
    return parameters[std::min<idx_t>(argument, parameters.size() - 1)];
  }

  std::string name;
  Kind kind;
  /// A letter for each: `t` for constant text, `n` for a constant number, and `c` for a column of any type. A
  /// last `*` stands for one such column or more.
  std::string parameters;
  Type result;
  /// Gives a vector with an element for each row, or an aggregate's one value. Either is then converted.
  std::function<ir::Expr(Call&)> build;
  /// If the one constant is a user's program, this throws what is wrong with it whatever its arguments'
  /// types.
  void (*check_program)(const Definition&, const std::string& text, std::size_t arguments) = nullptr;
};

constexpr bool is_constant_letter(char letter) { return letter == 't' || letter == 'n'; }

/// `value` as DuckDB stores a `type`, which has its shape, and is nullable wherever it is. Only a conversion
/// to a float rounds: any other change of value is an error in the name of `function`.
ir::Expr stored_result(const std::string& function, const ir::Expr& value, const Type& type);

/// Those that run a user's program, for each type of result.
std::vector<Definition> user_functions();
/// The SQL forms that the operations declare.
std::vector<Definition> operation_functions();

}  // namespace spotweld::duckdb

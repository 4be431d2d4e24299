#pragma once

// How an operation is declared. ir/ops/registry.h collects the declarations, and every interface calls those.

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

enum class Role : std::uint8_t;

struct Parameter {
  enum class Kind : std::uint8_t { value, key, function, combiner, number, choice };

  /// Whether its argument is a constant that is needed to build the IR.
  [[nodiscard]] bool is_option() const { return kind == Kind::number || kind == Kind::choice; }

  std::string name;
  Kind kind = Kind::value;
  bool is_optional = false;
  Scalar fallback;                   ///< An option's type, and its default if it has one.
  std::vector<std::string> choices;  ///< The first is the default.
};

/// An argument that is a function. Each call writes its code anew.
struct Callable {
  std::function<Expr(const Exprs&)> apply;

  template <class... Arguments>
  Expr operator()(const Arguments&... arguments) const {
    return apply({arguments...});
  }
};

/// An argument that is a combiner, for values of a type.
using CombinerFor = std::function<Combiner(const Type&)>;

/// Gives a value that must have a type, converted where that needs no cast. IR text also infers from it.
using Fit = std::function<Expr(const Expr&, const Type&)>;

/// The arguments of a call, each kind in its order.
struct Call {
  const Expr& operator[](std::size_t value) const { return values[value]; }
  [[nodiscard]] std::optional<Expr> optional(std::size_t value) const;

  /// A number in its declared type, or the position of a choice as an integer or an enum.
  template <class T = std::int64_t>
  [[nodiscard]] T option(std::string_view name) const {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(find_option(name).bits);
    } else {
      return find_option(name).as<T>();
    }
  }
  [[nodiscard]] Scalar find_option(std::string_view name) const;
  /// Whether a choice is the one that is spelled `word`.
  [[nodiscard]] bool chooses(std::string_view name, std::string_view word) const;

  Exprs values;
  std::vector<Callable> functions;
  CombinerFor combiner;
  std::vector<std::pair<const Parameter*, Scalar>> options;
  std::optional<Type> type;  ///< In square brackets, after the name.
  Fit fit;
  /// Is told how many numbers a table will have, before it is made. IR text limits their total.
  std::function<void(double)> reserve_table = [](double /*numbers*/) {};
};

/// A number as a parameter of the program, so that another compiles nothing.
Expr number_input(Scalar number);
template <ScalarType T>
Expr number_input(T number) {
  return number_input(Scalar::of(number));
}

/// An operation as a named function of a query engine, which must know the types beforehand. Its arguments
/// are the columns, and then the options that have no default. A null in any of them gives null.
struct SqlForm {
  enum class Kind : std::uint8_t {
    each_row,  ///< The operation takes one row's values.
    columns,   ///< It takes whole columns, and gives an element for each row.
    aggregate
  };
  /// The type of what the engine has: of a single value, or else of a list's elements. Either may be unknown.
  struct Given {
    std::optional<Type> single;
    std::optional<Type> element;
  };

  std::string name;
  Kind kind;
  std::vector<Type> columns;  ///< The types to which a row's values are converted.
  Type result;
  /// If there is one, it changes `columns` to suit the arguments of one call.
  void (*adapt)(std::vector<Type>& columns, const std::vector<Given>& given) = nullptr;
  std::vector<std::pair<std::string_view, std::int64_t>> options;  ///< In place of their defaults.
};

struct Operation {
  /// The parameter that takes the argument at `position`.
  [[nodiscard]] const Parameter& parameter(std::size_t position) const;

  std::string signature;
  std::string summary;
  std::string_view group;
  std::string name;
  std::vector<Parameter> parameters;
  std::size_t required = 0;  ///< How many parameters must have an argument.
  bool takes_type = false;
  bool takes_more = false;  ///< Whether the last parameter takes any number of further values.
  bool is_tree = false;     ///< See `Operations::add_tree`.
  std::function<Expr(const Call&)> build;
  /// If there is one, the last two values have one type, and a literal in IR text is read in this role.
  std::optional<Role> literal_role;
  std::vector<SqlForm> sql;
};

/// The function that builds an operation's IR: one of a `Call`, or one that takes the values themselves.
struct Build {
  // NOLINTBEGIN(google-explicit-constructor)
  Build(Expr (*build)(const Expr&));
  Build(Expr (*build)(const Expr&, const Expr&));
  Build(Expr (*build)(const Expr&, const Expr&, const Expr&));
  Build(Expr (*build)(const Expr&, const UnaryFunction&));
  template <std::invocable<const Call&> Function>
  Build(Function build) : function(std::move(build)) {}
  // NOLINTEND(google-explicit-constructor)

  std::function<Expr(const Call&)> function;
};

class Operations {
 public:
  /// Declares an operation whose IR is a lazy graph: it may share nodes, and hold data. The signature is the
  /// name, `[T]` if it takes a type, and these parameters in parentheses:
  ///
  ///   x             a value                 x?              one that may be left out, which comes last
  ///   xs...         one value or more       k: key          one that is sought in the first, a dictionary
  ///   f: function   a function              op: combiner    a combiner
  ///   n: i64 = 5    a constant number       how: fast|slow  a constant word, by default the first
  Operation& add(std::string_view signature, std::string_view summary, Build build);
  /// The same for IR that names with `let` what it reads twice, and holds no data. IR text takes that as it
  /// is, and need not bind it.
  Operation& add_tree(std::string_view signature, std::string_view summary, Build build);

  std::string_view group;  ///< The heading in the reference page for those that are added next.
  std::deque<Operation> all;
};

}  // namespace spotweld::ir::ops

#pragma once

// Every operator and function that text can call, by name.

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/core/expr.h"
#include "ir/ops/scalar/literals.h"
#include "ir/text/holes.h"

namespace spotweld::ir::text {

/// An argument that is a function. Each call writes its code anew.
struct Callable {
  std::function<Expr(const Exprs&)> apply;

  template <class... Arguments>
  Expr operator()(const Arguments&... arguments) const {
    return apply({arguments...});
  }
};

/// The arguments of a call, each kind in its order.
struct Call {
  Holes& holes;
  Exprs values;
  std::vector<Callable> functions;
  std::function<Combiner(const Type&)> combiner;  ///< For values of a type.
  std::optional<Type> type;                       ///< In square brackets, after the name.

  const Expr& operator[](std::size_t value) const { return values[value]; }
};

struct Builtin {
  /// A letter for each argument: `v` for a value, `f` for a function and `c` for a combiner.
  std::string_view parameters;
  std::function<Expr(const Call&)> build;
  bool takes_type = false;
  bool takes_more = false;  ///< Any number of further values.
  /// If there is one, a literal among its last two values is read in this role beside the other.
  std::optional<ops::Role> literal_role;
};

/// A name has one entry for each number of arguments that it takes.
const std::multimap<std::string_view, Builtin>& builtins();

}  // namespace spotweld::ir::text

#pragma once

// What it means to combine two values.

#include <optional>
#include <string>
#include <string_view>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// An associative function of two flat values. Both expressions are trees that read nothing from outside,
/// cannot fail and have no loop, since builders call them in any grouping, and on idle lanes.
struct CustomCombiner {
  Expr identity;
  Lambda function;  ///< (earlier, later) -> both
  bool is_commutative = false;
  std::string name;  ///< If it is one of the library's, its name in IR text.
  /// Whether `identity` is known to change nothing. If not, each total must take it just once, at its start.
  bool has_true_identity = true;
  /// value -> accumulator, if what is combined is wider than the values. It needs a `finish`.
  std::optional<Lambda> enter;
  /// accumulator -> total. Only that of a named combiner may fail.
  std::optional<Lambda> finish;
};

/// Throws a type error about `builder` unless `combiner` can combine values of `type`.
void check_combiner(std::string_view builder, const Combiner& combiner, const Type& type);

/// What `builder` combines: its accumulator if it has one, and otherwise its values.
Type accumulator_type(const BuilderType& builder);

/// The accumulator from which `builder` starts.
Expr identity_code(const BuilderType& builder);

/// Two of its accumulators combined. Both are read many times.
Expr combine_code(const BuilderType& builder, const Expr& left, const Expr& right);

}  // namespace spotweld::ir

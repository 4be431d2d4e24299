#pragma once

// Type inference. A `?` is a *hole*, which a later merge, ascription or other branch fills.
//
// A program with holes is read twice. In the *rehearsal* each hole is a placeholder type of its own, and the
// few constructs that can fill one record what they learn. Its code is thrown away. The second reading knows
// every type from the start, so it is that of a program with no holes, and finds the same errors.

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/core/expr.h"
#include "ir/text/syntax.h"

namespace spotweld::ir::text {

class Holes {
 public:
  /// A new placeholder, for the caller to `resolve`.
  Type fresh();
  /// The type of the next reading of the `?` at `syntax`: a placeholder in the rehearsal, and afterwards what
  /// filled it, if anything did.
  std::optional<Type> next(const Syntax& syntax);
  /// Gives whether the rehearsal met a hole. If it did not, its code is the program.
  bool end_rehearsal();

  /// Whether a placeholder, filled or not, is anywhere in `type`.
  [[nodiscard]] bool are_in(const Type& type) const;
  /// Fills the holes of each from the other. Parts that differ are left for the second reading to refuse.
  void unify(const Type& left, const Type& right);
  /// `type` with its holes filled, except in builders, which keep one type from start to result.
  [[nodiscard]] Type resolve(const Type& type) const;

  // Where a value's type has a hole, these give a stand-in of a better type. Otherwise they change nothing.

  /// With the holes filled that can be.
  [[nodiscard]] Expr settle(const Expr& value) const;
  /// For a value that must have the type `wanted`.
  Expr fit(const Expr& value, const Type& wanted);
  /// For values that must have one type.
  Exprs agree(Exprs values);

  /// A message, with `?` or what filled it for each placeholder.
  [[nodiscard]] std::string respell(std::string message) const;

 private:
  class Visit;
  struct Readings {
    std::vector<Type> placeholders;
    std::size_t replayed = 0;
  };

  [[nodiscard]] std::optional<std::size_t> number_of(const Type& type) const;
  [[nodiscard]] const Type& follow(const Type& type) const;
  [[nodiscard]] bool occurs(const Type& placeholder, const Type& type) const;

  std::vector<std::optional<Type>> fillings_;
  std::unordered_map<const Syntax*, Readings> readings_;  ///< A macro's body is read once for each call.
  bool is_rehearsal_ = true;
  mutable std::size_t visits_ = 0;
  mutable int depth_ = 0;
};

}  // namespace spotweld::ir::text

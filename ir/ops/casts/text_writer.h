// Writing a short text from its fields. It gives a lazy graph.
#pragma once

#include <span>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The last `count` decimal digits of an integer that is not negative, as u8s from 0 to 9. The first is the
/// most significant.
Exprs decimal_digits(const Expr& number, int count);

class TextWriter {
 public:
  void text(std::string_view constant);
  /// A u8.
  void byte(const Expr& one);
  void bytes(const Expr& vector);
  /// What `part` has, if the condition holds.
  void when(const Expr& condition, TextWriter part);
  void text_when(const Expr& condition, std::string_view constant);

  /// All of them.
  void digits(std::span<const Expr> all);
  /// With no zeros at the start, but for the last `least` digits.
  void significant_digits(std::span<const Expr> all, int least);
  /// A point and the digits, with no zeros at the end. It is nothing if they are all zero.
  void fraction_digits(std::span<const Expr> all);
  /// A signed integer of up to `most` digits, of which `least` are always written.
  void number(const Expr& integer, int most, int least = 1);

  /// A vec[u8].
  [[nodiscard]] Expr finish();

 private:
  void end_run();

  Exprs run_;  ///< The last bytes, each of which is always there.
  Exprs pieces_;
};

}  // namespace spotweld::ir::ops

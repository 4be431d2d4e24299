#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/ops/numbers/on_overflow.h"
#include "ir/ops/numbers/wide.h"

namespace spotweld::ir::ops {

/// Whether a conversion may change a value to the nearest that its new type has.
enum class Rounding : std::uint8_t { allowed, refused };

/// Arithmetic whose result may not fit. It gathers the conditions, so that there is one test at the end.
class Attempt : public WideArithmetic {
 public:
  explicit Attempt(Rounding rounding = Rounding::allowed) : rounding_(rounding) {}

  void require(const Expr& condition);
  /// The same, if rounding is refused.
  void require_exact(const Expr& condition);

  // These require that the result has not wrapped.
  Expr checked_add(const Expr& x, const Expr& y);
  Expr checked_subtract(const Expr& x, const Expr& y);
  Expr checked_multiply(const Expr& x, const Expr& y);
  /// By a positive constant.
  Expr checked_multiply(const Expr& x, std::int64_t factor);
  /// From a narrow or a wide integer to any integer type.
  Expr checked_narrow(const Expr& x, ScalarKind kind);

  /// `value` if all that was required holds. Otherwise it is null, or an overflow in `operation`.
  [[nodiscard]] Expr finish(std::string_view operation, const Expr& value,
                            OnOverflow on_overflow = OnOverflow::fail, std::string_view hint = {}) const;

 private:
  Rounding rounding_;
  std::optional<Expr> fits_;
};

/// What errors call a binary operator, such as "add".
std::string_view operation_name(BinaryOp op);

}  // namespace spotweld::ir::ops

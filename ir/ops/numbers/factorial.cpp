#include <cstdint>
#include <vector>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/decimals.h"
#include "ir/ops/numbers/units.h"

namespace spotweld::ir::ops {
namespace {

Int128 greatest_of(const Type& type) {
  if (type.is(LogicalKind::decimal)) return power_of_ten(type.logical().precision) - 1;
  if (type.is(LogicalKind::i128)) return static_cast<Int128>(~UInt128{0} >> 1U);
  return identity(BinaryOp::min, type.scalar()).as<std::uint64_t>();
}

Expr factorial(const Call& a) {
  const Type& given = a[0].type().non_null();
  if (!is_exact(given) || digits_of(given).scale != 0)
    type_error("factorial", "takes a whole number, not " + given.to_string());
  const Type type = given.is(LogicalKind::decimal) ? Type::decimal(kMostDigits, 0) : given;
  // The last is the limit, for any later number.
  std::vector<Int128> table = {1};
  while (table.back() <= greatest_of(type) / std::ssize(table))
    table.push_back(table.back() * std::ssize(table));
  const std::int64_t count = std::ssize(table);
  table.push_back(greatest_of(type));
  return propagate_nulls(a.values, [&](const Exprs& one) {
    Attempt attempt;
    const Expr n = units_of(attempt, one[0], is_stored_wide(given));
    const Expr fits = attempt.is_within(n, count - 1);
    const Expr index = require(unary(UnaryOp::invert, attempt.is_negative(n)),
                               if_else(fits, attempt.resized(n, false), integer(count)),
                               {ErrorCode::invalid_value, "factorial", "the number is negative"});
    const Expr value =
        labelled(attempt, pick_number(attempt, table, attempt.name(index), is_stored_wide(type)), type);
    if (!a.chooses("overflow", "saturate")) attempt.require(index < count);
    return attempt.finish("factorial", value,
                          a.chooses("overflow", "null") ? OnOverflow::null : OnOverflow::fail);
  });
}

}  // namespace

void declare_factorial(Operations& operations) {
  operations.add("factorial(n, overflow: error|null|saturate)",
                 "The product from 1 to `n`, in the integer's type or as a `decimal[38, 0]`", factorial);
}

}  // namespace spotweld::ir::ops

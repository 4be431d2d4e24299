#include "ir/ops/aggregates.h"

#include <string>
#include <string_view>

#include "ir/ops/combiners.h"
#include "ir/ops/nulls.h"
#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr extreme_position(std::string_view operation, BinaryOp op, const Expr& vector) {
  const Type& value = element_type(operation, "the input", vector).non_null();
  if (!value.is_scalar())
    type_error(operation, "the input is " + vector.type().to_string() + ", but must hold scalars");
  const Type pair = Type::structure({value, ScalarKind::i64});
  const auto step = [](const Expr& b, const Expr& i, const Expr& x) {
    const Expr merged = merge(b, tuple({payload(x), i}));
    return x.type().is_nullable() ? if_else(is_valid(x), merged, b) : merged;
  };
  return result(for_each(vector, merger(pair, position_combiner(op, pair)), step))[1];
}

}  // namespace

Expr argmin(const Expr& vector) { return extreme_position("argmin", BinaryOp::min, vector); }
Expr argmax(const Expr& vector) { return extreme_position("argmax", BinaryOp::max, vector); }

Expr count(const Expr& vector) {
  element_type("count", "the input", vector);
  return count_if(vector, is_valid);
}

}  // namespace spotweld::ir::ops

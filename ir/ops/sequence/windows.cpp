#include "ir/ops/sequence/windows.h"

#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {

Expr padded(const Expr& vector, const Expr& filler, std::int64_t count) {
  const auto pad = [&](Expr builder) {
    for (std::int64_t left = count; left > 0; --left) builder = merge(builder, filler);
    return builder;
  };
  return result(pad(merge_all(vector, pad(appender(filler.type())))));
}

Expr windows(const Expr& vector, std::int64_t width) {
  Exprs shifted;
  for (std::int64_t shift = 0; shift < width; ++shift)
    shifted.push_back(slice(vector, integer(shift), length(vector) - (width - 1)));
  return zip(shifted);
}

Expr run_starts(const Expr& vector, const UnaryFunction& key) {
  const auto start_or_zero = [&](const Expr& position, const Expr& element) {
    const Expr previous = lookup(vector, max(position - 1, 0));
    return if_else(is_not_distinct(key(previous), key(element)), integer(0), position);
  };
  return scan(map_with_index(vector, start_or_zero), BinaryOp::max);
}

}  // namespace spotweld::ir::ops

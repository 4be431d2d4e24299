#include "ir/ops/sequence/aggregates.h"

#include <string>
#include <string_view>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr extreme_position(std::string_view operation, BinaryOp op, const Expr& vector) {
  const Type& value = element_type(operation, "the input", vector).non_null();
  if (!is_single(value))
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

Expr mean(const Expr& vector) {
  const Type& element = element_type("mean", "the input", vector);
  if (!element.non_null().is_scalar()) return reduce(vector, mean_combiner(element));
  // Plain sums, which back ends have the fastest ways to add.
  const Expr counted = map(vector, [](const Expr& x) {
    return tuple({lifted_cast(ScalarKind::f64, x), cast(ScalarKind::f64, is_valid(x))});
  });
  return let("totals", reduce(counted, BinaryOp::add),
             [](const Expr& totals) { return lifted_binary(BinaryOp::divide, totals[0], totals[1]); });
}

Expr count(const Expr& vector) {
  element_type("count", "the input", vector);
  return count_if(vector, is_valid);
}

void declare_aggregates(Operations& operations) {
  operations.add_tree("reduce(v, op: combiner)", "The elements combined", [](const Call& a) {
    return reduce(a[0], a.combiner(element_type("reduce", "the input", a[0])));
  });
  operations.add_tree("scan(v, op: combiner)", "For each element, all up to it combined", [](const Call& a) {
    return scan(a[0], a.combiner(element_type("scan", "the input", a[0])));
  });
  operations.add_tree("sum(v)", "The elements added",
                      [](const Call& a) { return reduce(a[0], BinaryOp::add); });
  operations.add_tree("mean(v)", "An `f64`, or for times a time", mean);
  operations.add_tree("count(v)", "How many elements are not null", count);
  operations.add_tree("countif(v, f: function)", "For how many elements `f` is true", [](const Call& a) {
    return count_if(a[0], [&](const Expr& x) {
      const Expr holds = a.functions[0](x);
      return holds.type().is_nullable() ? is_true("countif", holds) : holds;
    });
  });
  operations.add_tree("argmin(v)", "The position of the first least scalar or the first NaN, or -1", argmin);
  operations.add_tree("argmax(v)", "The position of the first greatest scalar or the first NaN, or -1",
                      argmax);
}

}  // namespace spotweld::ir::ops

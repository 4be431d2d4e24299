#include "ir/ops/sequence/aggregates.h"

#include <string>
#include <string_view>

#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/coercion.h"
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

Expr bin_totals(const Expr& given, const Expr& amounts, const Expr& least) {
  expect_integer("bincount", "a bin", element_type("bincount", "the list of bins", given).non_null());
  const Type& amount = element_type("bincount", "the list of amounts", amounts).non_null();
  const auto as_i64 = [](const Expr& bin) { return lifted_cast(ScalarKind::i64, bin); };
  const Expr bins = given.type().element().non_null() == ScalarKind::i64 ? given : map(given, as_i64);
  const Expr count = max(max(reduce(drop_nulls(bins), BinaryOp::max), -1) + 1,
                         as_index("bincount", "the least length", least));
  const Expr zeros = map(range(count), [&](const Expr& /*bin*/) { return zero_of(amount); });
  const auto step = [&](const Expr& b, const Expr&, const Expr& pair) {
    const Expr merged = merge(b, tuple({payload(field(pair, 0)), coalesce(field(pair, 1), zero_of(amount))}));
    return if_else(is_valid(field(pair, 0)), merged, b);
  };
  return result(for_each(zip({bins, amounts}), vecmerger(zeros, combiner_for(BinaryOp::add, amount)), step));
}

Expr cosine_similarity(const Expr& left, const Expr& right) {
  for (const Expr& vector : {left, right}) {
    if (!element_type("cosine_similarity", "an input", vector).is_scalar())
      type_error("cosine_similarity", "an input is " + vector.type().to_string() + ", but must hold numbers");
  }
  const Expr products = map(zip({left, right}), [](const Expr& pair) {
    const Expr x = cast(ScalarKind::f64, field(pair, 0));
    const Expr y = cast(ScalarKind::f64, field(pair, 1));
    return tuple({x * y, x * x, y * y});
  });
  const Expr sums = reduce(products, BinaryOp::add);
  // Rounding can carry the quotient past 1.
  return min(max(sums[0] / (unary(UnaryOp::sqrt, sums[1]) * unary(UnaryOp::sqrt, sums[2])), -1), 1);
}

}  // namespace

Expr argmin(const Expr& vector) { return extreme_position("argmin", BinaryOp::min, vector); }
Expr argmax(const Expr& vector) { return extreme_position("argmax", BinaryOp::max, vector); }

Expr mean(const Expr& vector) {
  const Type& element = element_type("mean", "the input", vector);
  if (!element.non_null().is_scalar()) return reduce(vector, mean_combiner(element));
  return mean_of_counted(reduce(map(vector, counted), BinaryOp::add));
}

Expr counted(const Expr& number) {
  return tuple({lifted_cast(ScalarKind::f64, number), cast(ScalarKind::f64, is_valid(number))});
}

Expr mean_of_counted(const Expr& sums) {
  return let("totals", sums,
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
  operations.add("bincount(bins, amounts, least)",
                 "The total amount of each bin from 0 to the greatest, or of `least` bins if that is more",
                 bin_totals);
  operations.add_tree("argmin(v)", "The position of the first least scalar or the first NaN, or -1", argmin);
  operations.add_tree("argmax(v)", "The position of the first greatest scalar or the first NaN, or -1",
                      argmax);
  const Type doubles = Type::vector(ScalarKind::f64);
  Operation& cosine = operations.add(
      "cosine_similarity(v, w)",
      "The `f64` cosine of the angle between two vectors, or NaN if one is all zeros", cosine_similarity);
  cosine.sql = {{"cosine_similarity", SqlForm::Kind::each_row, {doubles, doubles}, ScalarKind::f64}};
}

}  // namespace spotweld::ir::ops

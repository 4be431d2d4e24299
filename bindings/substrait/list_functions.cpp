// Substrait's functions of lists.

#include "bindings/substrait/scalar_functions.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::substrait {
namespace {

using ir::Expr;
using ir::Exprs;

// What `build` makes of the list and the lambda, or null if either is.
Expr with_lambda(FunctionCall& call,
                 const std::function<Expr(const Expr&, const ir::UnaryFunction&)>& build) {
  if (call.has_null_lambda()) {
    if (!call.type) call.refuse("with no output type");
    return ir::ops::null_of(*call.type);
  }
  return ir::ops::propagate_nulls({call[0]}, [&](const Exprs& one) {
    return build(one[0], [&](const Expr& x) { return call.apply_lambda(x); });
  });
}

// Whether `test` gives `sought` for any element, or null if that is open.
Expr any_is(const Expr& list, const ir::UnaryFunction& test, bool sought) {
  enum : std::int64_t { kOther, kNull, kSought };
  const Expr ranks = ir::ops::map(list, [&](const Expr& x) {
    const Expr truth = test(x);
    return if_else(
        ir::ops::is_null(truth), ir::integer(kNull),
        if_else(ir::ops::payload(truth) == ir::literal(sought), ir::integer(kSought), ir::integer(kOther)));
  });
  const Expr highest = ir::ops::reduce(ranks, ir::BinaryOp::max);
  return ir::ops::valid_when((highest == kSought) == ir::literal(sought), highest != kNull);
}

Expr sorted_list(FunctionCall& call) {
  const std::string_view order =
      call.option("direction", {"ASC_NULLS_LAST", "ASC_NULLS_FIRST", "DESC_NULLS_LAST", "DESC_NULLS_FIRST"});
  const bool descends = order.starts_with("DESC");
  const ir::ops::Callable key{[&](const Exprs& one) {
    return ir::tuple({ir::ops::is_null(one[0]) == ir::literal(order.ends_with("LAST") != descends), one[0]});
  }};
  return ir::ops::propagate_nulls({call[0]}, [&](const Exprs& one) {
    return ir::ops::call_operation(descends ? "sortbydesc" : "sortby",
                                   std::vector<ir::ops::Argument>{{one[0]}, {key}});
  });
}

}  // namespace

void add_list_functions(ScalarFunctions& functions) {
  using Call = FunctionCall&;
  functions.add("transform", 1, 1, [](Call call) { return with_lambda(call, ir::ops::map); });
  functions.add("filter", 1, 1, [](Call call) { return with_lambda(call, ir::ops::filter); });
  for (const std::string_view name : {"any_match", "all_match"}) {
    functions.add(name, 1, 1, [sought = name == "any_match"](Call call) {
      return with_lambda(
          call, [&](const Expr& list, const ir::UnaryFunction& test) { return any_is(list, test, sought); });
    });
  }
  functions.add("cardinality", 1, 1, [](Call call) {
    return ir::ops::propagate_nulls({call[0]}, [](const Exprs& one) { return length(one[0]); });
  });
  functions.add("sort", 1, 1, sorted_list);
  functions.add("index_in", 2, 2, [](Call call) {
    const bool matches_nan = call.option("nan_equality", {"NAN_IS_NAN", "NAN_IS_NOT_NAN"}) == "NAN_IS_NAN";
    return operation("index_in", {call[0], call[1], matches_nan ? "equal" : "unequal"});
  });
}

}  // namespace spotweld::substrait

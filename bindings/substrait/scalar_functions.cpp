#include "bindings/substrait/scalar_functions.h"

#include <algorithm>

#include "bindings/substrait/literals.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::substrait {
namespace {

using ir::BinaryOp;
using ir::Expr;
using ir::Exprs;

Expr negated(const Expr& truth) { return ir::ops::lifted_unary(ir::UnaryOp::invert, truth); }

bool is_float_value(const Expr& value) {
  return value.type().non_null().is_scalar() && is_float(value.type().non_null().scalar());
}

// An associative function of one value or more, as a tree of little depth.
Expr folded(std::span<const Expr> values, const ir::BinaryFunction& combine) {
  if (values.size() == 1) return values[0];
  const Expr first = folded(values.first(values.size() / 2), combine);
  return combine(first, folded(values.subspan(values.size() / 2), combine));
}

Expr extreme(const FunctionCall& call, std::string_view name, bool skips_nulls) {
  const Exprs values = promoted(call.values());
  const auto of = [&](const Exprs& all) { return ir::ops::call_on_values(name, all); };
  return skips_nulls ? of(values) : ir::ops::propagate_nulls(values, of);
}

void add_logic(ScalarFunctions& functions) {
  using Call = const FunctionCall&;
  functions.add("and", 0, ScalarFunctions::kAny, [](Call call) { return all_of(call.values()); });
  functions.add("or", 0, ScalarFunctions::kAny, [](Call call) { return any_of(call.values()); });
  functions.add("and_not", 2, 2, [](Call call) { return ir::ops::lifted_and(call[0], negated(call[1])); });
  functions.add("xor", 2, 2, "^");
  functions.add("not", 1, 1, "!");
  functions.add("is_true", 1, 1, [](Call call) { return ir::ops::is_true("is_true", call[0]); });
  functions.add("is_not_true", 1, 1,
                [](Call call) { return negated(ir::ops::is_true("is_not_true", call[0])); });
  functions.add("is_false", 1, 1, [](Call call) { return ir::ops::is_true("is_false", negated(call[0])); });
  functions.add("is_not_false", 1, 1,
                [](Call call) { return negated(ir::ops::is_true("is_not_false", negated(call[0]))); });
  for (const std::string_view name : {"is_null", "is_unknown"}) functions.add(name, 1, 1, "isnull");
  for (const std::string_view name : {"is_not_null", "is_not_unknown"}) functions.add(name, 1, 1, "isvalid");
}

void add_comparisons(ScalarFunctions& functions) {
  using Call = const FunctionCall&;
  using enum BinaryOp;
  constexpr std::pair<std::string_view, BinaryOp> kComparisons[] = {
      {"equal", equal},    {"not_equal", not_equal}, {"lt", less},
      {"lte", less_equal}, {"gt", greater},          {"gte", greater_equal}};
  for (const auto& one : kComparisons)
    functions.add(one.first, 2, 2,
                  [op = one.second](Call call) { return compared(op, call[0], call[1], call.scope); });
  functions.add("between", 3, 3, [](Call call) {
    const Expr is_high_enough = compared(greater_equal, call[0], call[1], call.scope);
    return ir::ops::lifted_and(is_high_enough, compared(less_equal, call[0], call[2], call.scope));
  });
  const auto is_same = [](Call call) {
    return ir::ops::call_on_values("notdistinct", promoted(call.values()));
  };
  functions.add("is_not_distinct_from", 2, 2, is_same);
  functions.add("is_distinct_from", 2, 2, [is_same](Call call) { return negated(is_same(call)); });
  functions.add("nullif", 2, 2, [](Call call) {
    return ir::ops::valid_when(
        call[0], negated(ir::ops::is_true("nullif", compared(equal, call[0], call[1], call.scope))));
  });
  functions.add("coalesce", 1, ScalarFunctions::kAny,
                [](Call call) { return folded(promoted(call.values()), ir::ops::coalesce); });
  for (const std::string_view name : {"least", "greatest"}) {
    functions.add(name, 1, ScalarFunctions::kAny,
                  [name](Call call) { return extreme(call, name, call.is_datafusions()); });
  }
  functions.add("least_skip_null", 1, ScalarFunctions::kAny,
                [](Call call) { return extreme(call, "least", true); });
  functions.add("greatest_skip_null", 1, ScalarFunctions::kAny,
                [](Call call) { return extreme(call, "greatest", true); });
}

// DataFusion names a struct's field, where Substrait would refer to it.
Expr named_field(const FunctionCall& call) {
  const std::vector<std::string>& names = call.arguments[0].type.field_names();
  const auto found = std::ranges::find(names, known_text(call[1]));
  if (found == names.end()) call.refuse("of anything but a column's field");
  return ir::ops::propagate_nulls({call[0]}, [&](const Exprs& one) { return one[0][found - names.begin()]; });
}

ScalarFunctions all_scalar_functions() {
  ScalarFunctions functions;
  functions.add("get_field", 2, 2, named_field);
  for (const auto add : {add_logic, add_comparisons, add_number_functions, add_string_functions,
                         add_time_functions, add_list_functions})
    add(functions);
  return functions;
}

}  // namespace

Typed call_scalar_function(FunctionCall& call) {
  static const ScalarFunctions kFunctions = all_scalar_functions();
  const auto found = kFunctions.by_name.find(call.name);
  if (found == kFunctions.by_name.end()) call.refuse();
  call.expect_count(found->second.least, found->second.most);
  return call.translate([&] {
    const Expr value = found->second.build(call);
    return call.type ? fit(value, *call.type) : as_it_is(value);
  });
}

Typed casted(const Typed& input, const Type& type, ir::ops::OnOverflow on_overflow) {
  if (input.type.is_string() == type.is_string()) return fit(input.value, type, on_overflow);
  return {
      operation(on_overflow == ir::ops::OnOverflow::null ? "trycast" : "checkedcast", {input.value}, type),
      type};
}

Expr compared(BinaryOp op, const Expr& left, const Expr& right, const Scope& scope) {
  const Exprs two = promoted({left, right});
  if (!is_float_value(two[0]) || scope.reading.declarations.is_from_arrow())
    return ir::ops::lifted_binary(op, two[0], two[1]);
  return ir::ops::propagate_nulls(two, [op](const Exprs& x) {
    const bool is_swapped = op == BinaryOp::less || op == BinaryOp::greater_equal;
    const Expr holds =
        op == BinaryOp::equal || op == BinaryOp::not_equal
            ? ir::ops::is_not_distinct(x[0], x[1])
            : comes_after(x[is_swapped ? 1 : 0], x[is_swapped ? 0 : 1], ir::ops::Direction::ascending);
    return op == BinaryOp::equal || op == BinaryOp::less || op == BinaryOp::greater ? holds : negated(holds);
  });
}

ir::ops::Condition equality(const Expr& left, const Expr& right, const Scope& scope) {
  const Exprs two = promoted({left, right});
  if (is_float_value(two[0]) && scope.reading.declarations.is_from_arrow())
    return ir::ops::Condition::test(compared(BinaryOp::equal, left, right, scope));
  return ir::ops::Condition::equal(two[0], two[1]);
}

Expr is_among(const Expr& value, const Exprs& choices) {
  if (choices.empty()) return ir::literal(false);
  Exprs all = {value};
  all.insert(all.end(), choices.begin(), choices.end());
  return ir::ops::call_on_values("oneof", promoted(all));
}

Expr all_of(std::span<const Expr> truths) {
  return truths.empty() ? ir::literal(true) : folded(truths, ir::ops::lifted_and);
}

Expr any_of(std::span<const Expr> truths) {
  return truths.empty() ? ir::literal(false) : folded(truths, ir::ops::lifted_or);
}

Expr operation(std::string_view name, const std::vector<Operand>& operands, const std::optional<Type>& type) {
  return ir::ops::call_operation(name, std::vector<ir::ops::Argument>(operands.begin(), operands.end()),
                                 type);
}

}  // namespace spotweld::substrait

#include "ir/ops/relational/query/vector_join.h"

#include <cstddef>
#include <optional>

#include <fmt/format.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

// A key that is null if any of its fields is, and whose fields are not nullable.
Expr hoist_nulls(const Expr& key) {
  if (!key.type().non_null().is_structure()) return key;
  return propagate_nulls({key}, [](const Exprs& one) {
    Exprs fields;
    for (std::size_t i = 0; i < one[0].type().fields().size(); ++i) fields.push_back(hoist_nulls(one[0][i]));
    return propagate_nulls(fields, tuple);
  });
}

Type key_type(const Expr& left, const Expr& right, const UnaryFunction& left_key,
              const UnaryFunction& right_key) {
  const Type first = left_key(variable("x", element_type("join", "the left input", left))).type();
  const Type second = right_key(variable("x", element_type("join", "the right input", right))).type();
  const std::optional<Type> type = common_type(first, second);
  if (!type) {
    type_error("join", fmt::format("the keys are {} and {}; cast one to the other's type", first.to_string(),
                                   second.to_string()));
  }
  expect_key("join", *type);
  return *type;
}

}  // namespace

Expr hash_join(JoinType type, const Expr& left, const Expr& right, const UnaryFunction& given_left_key,
               const UnaryFunction& right_key, const UnaryFunction& residual) {
  // A time or a decimal that the right's type cannot hold matches nothing there.
  const Type built = right_key(variable("x", element_type("join", "the right input", right))).type();
  const auto left_key = [&](const Expr& x) { return as_key_of(given_left_key(x), built); };
  const Type key = key_type(left, right, left_key, right_key);
  const Relation lefts = Relation::of_elements(left);
  const Relation rights = Relation::of_elements(right);
  const Expr& x = lefts.columns()[0];
  const Expr& y = rights.columns()[0];
  std::vector<Condition> parts = {
      Condition::equal(hoist_nulls(coerce(left_key(x), key)), hoist_nulls(coerce(right_key(y), key)))};
  if (residual) parts.push_back(Condition::test(is_true("join", residual(tuple({x, y})))));
  const Relation both = lefts.ordered_join(type, rights, Condition::all(std::move(parts)));
  return both.columns().size() == 1 ? both.to_vector() : both.to_table();
}

void declare_joins(Operations& operations) {
  const auto add = [&](const std::string& name, JoinType type, std::string_view summary) {
    operations.add(name + "(left, right, left_key: function, right_key: function, residual: function?)",
                   summary, [type](const Call& a) {
                     const UnaryFunction residual =
                         a.functions.size() > 2 ? UnaryFunction(a.functions[2]) : nullptr;
                     return hash_join(type, a[0], a[1], a.functions[0], a.functions[1], residual);
                   });
  };
  add("join", JoinType::inner,
      "`vec[{L, R}]`: each pair whose keys are equal, and of which any `residual` is true");
  add("leftjoin", JoinType::left, "`vec[{L, R?}]`: those, and each left element with no match beside a null");
  add("fulljoin", JoinType::full, "`vec[{L?, R?}]`: those, and then each right element with no match");
  add("semijoin", JoinType::semi, "`vec[L]`: the left elements that have a match");
  add("antijoin", JoinType::anti, "`vec[L]`: the left elements that have none");
}

}  // namespace spotweld::ir::ops

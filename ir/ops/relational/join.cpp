#include "ir/ops/relational/join.h"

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

// From each key to the vector of its elements.
Expr group_valid(const Expr& rows, const UnaryFunction& key) {
  const Type& row = rows.type().element();
  const Expr groups = groupmerger(key(variable("x", row)).type().non_null(), row);
  return result(for_each(rows, groups, [&](const Expr& b, const Expr&, const Expr& x) {
    return let("key", key(x), [&](const Expr& named) {
      return if_else(is_valid(named), merge(b, tuple({payload(named), x})), b);
    });
  }));
}

Expr pair_up(const Expr& left, const Expr& groups, const UnaryFunction& key, bool keeps_unmatched) {
  const Type& row = groups.type().value().element();
  const Type partner = keeps_unmatched ? Type::nullable(row) : row;
  const Expr pairs = appender(Type::structure({left.type().element(), partner}));
  return result(for_each(left, pairs, [&](const Expr& b, const Expr&, const Expr& x) {
    return let("group", find_key(groups, key(x)), [&](const Expr& group) {
      const Expr matched =
          for_each(lookup(entries(groups), group)[1], b, [&](const Expr& inner, const Expr&, const Expr& y) {
            return merge(inner, tuple({x, coerce(y, partner)}));
          });
      return if_else(group >= 0, matched, keeps_unmatched ? merge(b, tuple({x, null_of(row)})) : b);
    });
  }));
}

}  // namespace

Expr hash_join(JoinKind kind, const Expr& left, const Expr& right, const UnaryFunction& given_left_key,
               const UnaryFunction& right_key) {
  // A time or a decimal that the right's type cannot hold matches nothing there.
  const Type built = right_key(variable("x", element_type("join", "the right input", right))).type();
  const auto left_key = [&](const Expr& x) { return as_key_of(given_left_key(x), built); };
  const Type type = key_type(left, right, left_key, right_key);
  const auto probe_key = [&](const Expr& x) { return hoist_nulls(coerce(left_key(x), type)); };
  const auto build_key = [&](const Expr& x) { return hoist_nulls(coerce(right_key(x), type)); };
  if (kind == JoinKind::inner || kind == JoinKind::left) {
    return let("groups", group_valid(right, build_key),
               [&](const Expr& groups) { return pair_up(left, groups, probe_key, kind == JoinKind::left); });
  }
  return let("keys", key_set(drop_nulls(map(right, build_key))), [&](const Expr& keys) {
    return filter(left, [&](const Expr& x) {
      const Expr position = find_key(keys, probe_key(x));
      return kind == JoinKind::semi ? position >= 0 : position < 0;
    });
  });
}

void declare_joins(Operations& operations) {
  const auto add = [&](const std::string& name, JoinKind kind, std::string_view summary) {
    operations.add_tree(
        name + "(left, right, left_key: function, right_key: function)", summary,
        [kind](const Call& a) { return hash_join(kind, a[0], a[1], a.functions[0], a.functions[1]); });
  };
  add("join", JoinKind::inner, "`vec[{L, R}]`: each pair that matches");
  add("leftjoin", JoinKind::left, "`vec[{L, R?}]`: those, and each left element with no match beside a null");
  add("semijoin", JoinKind::semi, "`vec[L]`: the left elements that have a match");
  add("antijoin", JoinKind::anti, "`vec[L]`: the left elements that have none");
}

}  // namespace spotweld::ir::ops

#include "ir/ops/relational/grouping.h"

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/aggregates.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr keys_of(const Expr& dictionary) {
  return map(entries(dictionary), [](const Expr& entry) { return entry[0]; });
}

}  // namespace

Expr unique(const Expr& vector) {
  expect_key("unique", element_type("unique", "the input", vector));
  return first_keys(vector);
}

Expr number_keys(const Expr& vector) {
  expect_key("numberkeys", element_type("numberkeys", "the input", vector));
  Names names;
  const Expr keys = names("keys", vector);
  const Expr numbers = names("numbers", key_set(drop_nulls(keys)));
  const Expr codes = map(keys, [&](const Expr& key) { return find_key(numbers, key); });
  return names.in(tuple({codes, keys_of(numbers)}));
}

Expr group_by(const Expr& vector, const UnaryFunction& key) {
  const Type& element = element_type("groupby", "the input", vector);
  const Type key_type = key(variable("x", element)).type();
  expect_key("groupby", key_type);
  return result(
      for_each(vector, groupmerger(key_type, element),
               [&](const Expr& b, const Expr&, const Expr& x) { return merge(b, tuple({key(x), x})); }));
}

namespace {

Expr distinct_dictionary(const Expr& keys, const Expr& values) {
  expect_key("dictionary", element_type("dictionary", "the keys", keys));
  const Expr distinct = key_set(keys);
  const Failure repeated{ErrorCode::invalid_value, "dictionary", "entry {position} repeats a key"};
  const Expr first_repeat = map_with_index(
      keys, [&](const Expr& i, const Expr& key) { return check(find(distinct, key) == i, i, repeated); });
  const Expr count = length(entries(distinct));
  const Expr validation = if_else(count == length(keys), count, length(first_repeat));
  return with_values(validated(validation, distinct), values);
}

Expr combined_dictionary(const Call& a) {
  const Type& key = element_type("dictionary", "the keys", a[0]);
  const Type& value = element_type("dictionary", "the values", a[1]);
  return collect(zip({a[0], a[1]}), dictmerger(key, value, a.combiner(value)));
}

Expr reduce_pairs(const Call& a) {
  const Type& pair = element_type("reduce_by_key", "the input", a[0]);
  const bool is_pair = pair.is_structure() && pair.fields().size() == 2;
  return reduce_by_key(a[0], is_pair ? a.combiner(pair.fields()[1]) : Combiner());
}

Expr group_counts(const Expr& keys, const Expr& values) {
  expect_key("group_counts", element_type("group_counts", "the keys", keys));
  element_type("group_counts", "the values", values);
  const Expr ones = map(values, [](const Expr& x) { return cast(ScalarKind::i64, is_valid(x)); });
  return reduce_by_key(zip({keys, ones}), BinaryOp::add);
}

Expr group_means(const Expr& keys, const Expr& values) {
  expect_key("group_means", element_type("group_means", "the keys", keys));
  const Type& value = element_type("group_means", "the values", values);
  if (!value.non_null().is_scalar()) return reduce_by_key(zip({keys, values}), mean_combiner(value));
  return map(reduce_by_key(zip({keys, map(values, counted)}), BinaryOp::add),
             [](const Expr& group) { return tuple({group[0], mean_of_counted(group[1])}); });
}

}  // namespace

void declare_grouping(Operations& operations) {
  operations.add_tree("unique(v)", "The distinct elements", unique);
  operations.add_tree("keyset(v)", "A dictionary from each distinct element to `{}`", [](const Call& a) {
    element_type("keyset", "the input", a[0]);
    return key_set(a[0]);
  });
  operations.add_tree("numberkeys(v)",
                      "`{codes, uniques}`: each element's position among the distinct ones. A null has -1",
                      number_keys);
  operations.add_tree("groupby(v, key: function)", "A dictionary from each key to its elements, in order",
                      group_by);
  operations.add_tree(
      "group_values(keys, values)", "A dictionary from each key to the values at its positions, in order",
      [](const Call& a) {
        const Type& key = element_type("group_values", "the keys", a[0]);
        return collect(zip({a[0], a[1]}), groupmerger(key, element_type("group_values", "the values", a[1])));
      });
  operations.add_tree("reducebykey(pairs, op: combiner)",
                      "One `{key, value}` for each key, with its values combined", reduce_pairs);
  operations.add_tree("group_counts(keys, values)",
                      "One `{key, count}` for each key, of its values that are not null", group_counts);
  operations.add_tree("group_means(keys, values)", "One `{key, mean}` for each key", group_means);
  operations.add("dictionary(keys, values)",
                 "A dictionary from each key to the value at its position. A repeated key is an error",
                 distinct_dictionary);
  operations.add_tree("dictionary(keys, values, op: combiner)",
                      "The same, but a repeated key's values are combined", combined_dictionary);
}

}  // namespace spotweld::ir::ops

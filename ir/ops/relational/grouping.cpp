#include "ir/ops/relational/grouping.h"

#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/dictionaries.h"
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

}  // namespace spotweld::ir::ops

#include "ir/ops/relational/dictionaries.h"

#include <spotweld/dictionaries.h>

#include "bindings/cpp/operands.h"
#include "bindings/cpp/tracing.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::detail {
namespace {

using ir::Expr;
namespace ops = ir::ops;

const Type& key_type(std::string_view operation, const AnyLazy& dictionary) {
  if (!dictionary.type().is_dictionary())
    ir::type_error(operation, "the input is " + dictionary.type().to_string() + ", but must be a dictionary");
  return dictionary.type().key();
}

AnyLazy probe(std::string_view operation, const AnyLazy& dictionary, const AnyLazy& keys,
              const ir::BinaryFunction& read) {
  const Type& type = key_type(operation, dictionary);
  const auto read_one = [&](const Expr& key) {
    // A time or a decimal that the keys' type cannot hold is absent.
    const bool is_logical = type.non_null().is_logical() || key.type().non_null().is_logical();
    if (is_logical)
      return read(unwrap(dictionary),
                  unwrap(adopted({wrap(key), true}, wrap(ir::variable("key", type)), ops::Role::peer).value));
    return read(unwrap(dictionary), conform(operation, key, type));
  };
  return ops::common_type(keys.type(), type) ? wrap(read_one(unwrap(keys))) : broadcast(keys, read_one);
}

}  // namespace

AnyLazy hash(const AnyLazy& key) { return broadcast(key, ir::hash); }
AnyLazy unique(const AnyLazy& array) { return wrap(ops::unique(unwrap(array))); }
AnyLazy number_keys(const AnyLazy& array) { return wrap(ops::number_keys(unwrap(array))); }
AnyLazy group_by(const AnyLazy& array, const Traced& key) {
  return wrap(ops::group_by(unwrap(array), untyped(key)));
}

AnyLazy dictionary(const AnyLazy& keys, const AnyLazy& values) {
  const Expr all = unwrap(keys);
  ops::expect_key("dictionary", element_type("dictionary", "the keys", all));
  const Expr distinct = ops::key_set(all);
  const ir::Failure repeated{ErrorCode::invalid_value, "dictionary", "entry {position} repeats a key"};
  const Expr first_repeat = ops::map_with_index(
      all, [&](const Expr& i, const Expr& key) { return check(ir::find(distinct, key) == i, i, repeated); });
  const Expr count = length(ir::entries(distinct));
  const Expr validation = ir::if_else(count == length(all), count, length(first_repeat));
  return wrap(with_values(ops::validated(validation, distinct), unwrap(values)));
}

AnyLazy dictionary(const AnyLazy& keys, const AnyLazy& values, const AnyCombiner& combiner) {
  const Type& key = element_type("dictionary", "the keys", unwrap(keys));
  const Type& value = element_type("dictionary", "the values", unwrap(values));
  return wrap(ops::collect(ir::zip({unwrap(keys), unwrap(values)}),
                           ir::dictmerger(key, value, untyped("dictionary", combiner, value))));
}

AnyLazy entries(const AnyLazy& dictionary) {
  key_type("entries", dictionary);
  return wrap(ir::entries(unwrap(dictionary)));
}

AnyLazy lookup(const AnyLazy& dictionary, const AnyLazy& key) {
  return probe("lookup", dictionary, key, ops::value_of);
}
AnyLazy find(const AnyLazy& dictionary, const AnyLazy& key) {
  return probe("find", dictionary, key, ops::value_or_null);
}

AnyLazy contains(const AnyLazy& dictionary, const AnyLazy& key) {
  return probe("contains", dictionary, key,
               [](const Expr& table, const Expr& one) { return ops::find_key(table, one) >= 0; });
}

}  // namespace spotweld::detail

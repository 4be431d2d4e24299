#include "ir/ops/dictionaries.h"

#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {

Expr value_of(const Expr& dictionary, const Expr& key) {
  const bool can_be_shown = key.type().is_scalar();
  const Failure absent{ErrorCode::missing_key, "lookup",
                       can_be_shown ? "the dictionary has no key {0}" : "the dictionary has no such key"};
  const Expr position = find(dictionary, key);
  return lookup(entries(dictionary),
                check(position >= 0, position, absent, can_be_shown ? Exprs{key} : Exprs()))[1];
}

Expr reduce_by_key(const Expr& pairs, BinaryOp op) {
  const Type& pair = element_type("reduce_by_key", "the input", pairs);
  if (!pair.is_structure() || pair.fields().size() != 2) {
    type_error("reduce_by_key", "an element must be a {key, value} pair, not " + pair.to_string());
  }
  return entries(collect(pairs, dictmerger(pair.fields()[0], pair.fields()[1], op)));
}

}  // namespace spotweld::ir::ops

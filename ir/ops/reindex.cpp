#include "ir/ops/reindex.h"

#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {

Expr make_index(const Expr& keys, const std::string& operation, const std::string& noun) {
  const bool is_index = keys.type().is_dictionary();
  const Type& key = is_index ? keys.type().key() : element_type(operation, "the list of " + noun + "s", keys);
  expect_integer(operation, "each " + noun, key);
  if (is_index) return keys;

  const Expr nothing = tuple({});
  const Expr index = collect(map(keys, [&](const Expr& x) { return tuple({x, nothing}); }),
                             dictmerger(key, nothing.type(), BinaryOp::add));
  // Keys are numbered as first seen, so the first whose number is not its position is the first repeat.
  const Expr first_repeat = map_with_index(keys, [&](const Expr& i, const Expr& x) {
    const Failure repeated{ErrorCode::invalid_value, operation,
                           noun + " {0} is repeated, at positions {1} and {2}"};
    return check(find(index, x) == i, nothing, repeated, {x, find(index, x), i});
  });
  return if_else(length(entries(index)) == length(keys), index, validated(first_repeat, index));
}

Expr position_of(const Expr& index, const Expr& id) {
  const ScalarKind from = id.type().scalar();
  const ScalarKind to = index.type().key().scalar();
  const Expr key = cast(to, id);
  const bool always_fits = is_signed(from) == is_signed(to) ? size_of(from) <= size_of(to)
                                                            : is_signed(to) && size_of(from) < size_of(to);
  if (always_fits) return find(index, key);
  return if_else((cast(from, key) == id) & ((key < 0) == (id < 0)), find(index, key), integer(-1));
}

Expr reindex(const Expr& keys, const Expr& ids, bool requires_all) {
  const Expr index = make_index(keys, "reindex", "key");
  expect_integer("reindex", "each id", element_type("reindex", "the list of ids", ids));
  return map(ids, [&](const Expr& id) {
    const Expr position = position_of(index, id);
    const Failure absent{ErrorCode::missing_key, "reindex",
                         "id {0}, at position {position}, is not among the keys"};
    return requires_all ? check(position >= 0, position, absent, {id}) : position;
  });
}

}  // namespace spotweld::ir::ops

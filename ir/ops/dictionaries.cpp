#include "ir/ops/dictionaries.h"

#include <string>

#include "ir/ops/coercion.h"
#include "ir/ops/combiners.h"
#include "ir/ops/nulls.h"
#include "ir/ops/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr value_at(const Expr& dictionary, const Expr& position) {
  return lookup(entries(dictionary), position)[1];
}

// Gives `use` atoms for the dictionary, and for the key's position in it.
Expr with_position(std::string_view operation, const Expr& dictionary, const Expr& key,
                   const BinaryFunction& use) {
  if (!dictionary.type().is_dictionary())
    type_error(operation, "the input is " + dictionary.type().to_string() + ", but must be a dictionary");
  Names names;
  const Expr table = names("table", dictionary);
  const Expr position = names("position", find_key(table, key));
  return names.in(use(table, position));
}

}  // namespace

Expr find_key(const Expr& dictionary, const Expr& key) {
  if (!dictionary.type().is_dictionary()) return find(dictionary, key);  // Which refuses it.
  const Type& type = dictionary.type().key();
  if (type.is_nullable() || !key.type().is_nullable()) return find(dictionary, coerce(key, type));
  Names names;
  const Expr table = names("table", dictionary);
  const Expr sought = names("key", key);
  return names.in(if_else(is_valid(sought), find_key(table, payload(sought)), integer(-1)));
}

Expr value_of(const Expr& dictionary, const Expr& key) {
  const bool can_be_shown = key.type().is_scalar();
  const Failure absent{ErrorCode::missing_key, "lookup",
                       can_be_shown ? "the dictionary has no key {0}" : "the dictionary has no such key"};
  return let("key", key, [&](const Expr& sought) {
    return with_position("lookup", dictionary, sought, [&](const Expr& table, const Expr& position) {
      return value_at(table, check(position >= 0, position, absent, can_be_shown ? Exprs{sought} : Exprs()));
    });
  });
}

Expr value_or_null(const Expr& dictionary, const Expr& key) {
  return with_position("get", dictionary, key, [](const Expr& table, const Expr& position) {
    return if_else(position >= 0, to_nullable(value_at(table, position)), null_of(table.type().value()));
  });
}

Expr optional_lookup(const Expr& dictionary, const Expr& key) {
  return with_position("optlookup", dictionary, key, [](const Expr& table, const Expr& position) {
    return tuple(
        {position >= 0, if_else(position >= 0, value_at(table, position), zero_of(table.type().value()))});
  });
}

Expr key_set(const Expr& keys) {
  const Expr nothing = tuple({});
  const Expr set = dictmerger(keys.type().element(), nothing.type(), BinaryOp::add);
  return result(for_each(keys, set, [&](const Expr& b, const Expr&, const Expr& key) {
    return merge(b, tuple({key, nothing}));
  }));
}

Expr reduce_by_key(const Expr& pairs, const Combiner& combiner) {
  const Type& pair = element_type("reduce_by_key", "the input", pairs);
  if (!pair.is_structure() || pair.fields().size() != 2) {
    type_error("reduce_by_key", "an element must be a {key, value} pair, not " + pair.to_string());
  }
  const Type& value = pair.fields()[1];
  const Expr totals = dictmerger(pair.fields()[0], value, combiner_for(combiner, value));
  return entries(result(for_each(
      pairs, totals, [](const Expr& b, const Expr&, const Expr& x) { return merge(b, as_stored(x)); })));
}

void expect_key(std::string_view operation, const Type& type) {
  if (holds_builder(type) || holds(type, Type::Kind::dictionary))
    type_error(operation, type.to_string() + " cannot be a key");
}

}  // namespace spotweld::ir::ops

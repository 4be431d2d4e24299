#include "ir/ops/relational/dictionaries.h"

#include <string>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"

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
  const Type& given = key.type().non_null();
  if ((given.is_logical() || type.non_null().is_logical()) && given != type.non_null() &&
      common_type(given, type)) {
    // A key that has no equal among the dictionary's type is absent, and not null.
    Names names;
    const Expr table = names("table", dictionary);
    const Expr sought = names("key", key);
    const Expr equal = names("equal", as_key_of(sought, type));
    return names.in(if_else(is_valid(equal) == is_valid(sought), find_key(table, equal), integer(-1)));
  }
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

Expr reduce_by_key(const Expr& pairs, const Combiner& combiner) {
  const Type& pair = element_type("reduce_by_key", "the input", pairs);
  if (!pair.is_structure() || pair.fields().size() != 2) {
    type_error("reduce_by_key", "an element must be a {key, value} pair, not " + pair.to_string());
  }
  const Type& value = pair.fields()[1];
  const Expr totals = dictmerger(pair.fields()[0], value, combiner_for(combiner, value));
  const auto reduced = [&](const Expr& all) {
    return entries(result(for_each(
        all, totals, [](const Expr& b, const Expr&, const Expr& x) { return merge(b, as_stored(x)); })));
  };
  if (!holds(pair.fields()[0], LogicalKind::interval)) return reduced(pairs);
  return let("pairs", pairs, [&](const Expr& all) {
    const Expr keys = first_keys(map(all, [](const Expr& x) { return x[0]; }));
    return zip({keys, map(reduced(all), [](const Expr& entry) { return entry[1]; })});
  });
}

Expr first_keys(const Expr& keys) {
  const Type& key = keys.type().element();
  if (!holds(key, LogicalKind::interval))
    return map(entries(key_set(keys)), [](const Expr& entry) { return entry[0]; });
  return let("keys", keys, [&](const Expr& all) {
    const Expr numbered = map_with_index(all, [](const Expr& i, const Expr& x) { return tuple({x, i}); });
    const Expr firsts = entries(collect(numbered, dictmerger(key, ScalarKind::i64, BinaryOp::min)));
    return map(firsts, [&](const Expr& entry) { return lookup(all, entry[1]); });
  });
}

void expect_key(std::string_view operation, const Type& type) {
  expect_supported(type);
  if (holds_builder(type) || holds(type, Type::Kind::dictionary))
    type_error(operation, type.to_string() + " cannot be a key");
}

}  // namespace spotweld::ir::ops

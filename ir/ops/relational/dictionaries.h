#pragma once

// Making and reading dictionaries. A key that is sought is coerced to the dictionary's key type.

#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The position of `key` among the entries, or -1. A null may be sought even where no key can be null.
Expr find_key(const Expr& dictionary, const Expr& key);
/// The value under `key`. It is an error if there is none.
Expr value_of(const Expr& dictionary, const Expr& key);
/// The value under `key`, or null.
Expr value_or_null(const Expr& dictionary, const Expr& key);
/// Weld's `optlookup`: {true, the value under `key`}, or {false, zero}.
Expr optional_lookup(const Expr& dictionary, const Expr& key);

/// The first of each set of equal keys. An interval is as it was written, and not as a dictionary keeps it.
Expr first_keys(const Expr& keys);

/// From a vector of {key, value}, one such pair for each distinct key, as first seen, its values combined.
/// Nulls among the values are skipped, as `combiner_for` has it.
Expr reduce_by_key(const Expr& pairs, const Combiner& combiner);

/// Throws a type error about `operation` unless `type` can be a key.
void expect_key(std::string_view operation, const Type& type);

}  // namespace spotweld::ir::ops

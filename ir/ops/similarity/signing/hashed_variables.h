#pragma once

// Weighted minhash's variables as a hash of (seed, token, sample). Users store the signatures, so this is a
// format: version 1 in docs/formats.md. No result of it may change.

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/minhash_formula.h"

namespace spotweld::ir::ops {

/// A u64 that differs for each token, at any one seed. Both are integers.
Expr token_key(const Expr& seed, const Expr& token);

/// The costly part of the hash is done once for each token and once for each sample. Both give a struct of
/// u32s.
Expr token_words(const Expr& key);
Expr sample_words(const Expr& sample);

/// The variables of the token and the sample that have these words.
Variables hashed_variables(const Expr& token, const Expr& sample);

}  // namespace spotweld::ir::ops

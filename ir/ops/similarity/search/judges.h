#pragma once

// The two ways to tell whether rows match.

#include "ir/core/build.h"
#include "ir/ops/similarity/search/keepers.h"
#include "ir/ops/similarity/signing/shingles.h"

namespace spotweld::ir::ops {

/// By the share of their samples that agree. `table` must outlive it.
Judge judge_by_estimates(const SignatureTable& table, const Expr& threshold);

/// By the Jaccard similarity of their texts' `compared_hashes`, at 64 bits. `bytes_of` gives a row's text.
Judge judge_by_texts(const UnaryFunction& bytes_of, const ShingleRules& rules, const Expr& threshold,
                     const Expr& samples);

/// That judge's `least_plausible`, which is known before any text is.
Expr least_plausible_estimate(const Expr& threshold, const Expr& samples);

}  // namespace spotweld::ir::ops

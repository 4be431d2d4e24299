#pragma once

// Choosing the pairs of candidates that are worth a test, given which candidates are kept so far.

#include "ir/core/build.h"
#include "ir/ops/similarity/search/candidates.h"
#include "ir/ops/similarity/search/keepers.h"

namespace spotweld::ir::ops {

/// What the earlier rounds have found. The vectors have an element for each candidate.
struct Progress {
  /// A *survey* proposes one pair for each candidate, kept or not, from only the first buckets. The first
  /// round is one, and so removes most copies before they can be paired with each other.
  Expr is_survey;
  Expr kept;       ///< Bits.
  Expr followers;  ///< The i32 number of later candidates that are known to match it.
  Expr changed;    ///< A u8, which is set if its buckets must be searched again.
  Expr tested;     ///< A set of pairs.
};

/// Pairs of kept candidates from `buckets`. One may come twice, or have been tested.
Expr propose_in_buckets(const Candidates& candidates, const Judge& judge, const Expr& buckets,
                        const Progress& progress);

/// The pairs that decide the candidates of which `is_open` is true, if they are taken one by one, and each is
/// tested against its likeliest kept neighbour. `partners` has each candidate's known matches, and `tested`
/// is the set of pairs that need no test. It finds the pairs by making those tests, on one thread.
Expr propose_in_order(const Candidates& candidates, const Judge& judge, const UnaryFunction& is_open,
                      const Expr& partners, const Expr& tested);

/// Whether `is_kept` is true of any of a candidate's `partners`.
Expr has_kept_partner(const Expr& partners, const Expr& candidate, const UnaryFunction& is_kept);

}  // namespace spotweld::ir::ops

#pragma once

// Choosing the pairs of candidates that are worth a test, given which candidates are kept so far.

#include "ir/build.h"
#include "ir/ops/candidates.h"
#include "ir/ops/keepers.h"

namespace spotweld::ir::ops {

/// Pairs of kept candidates from the `buckets` in which some member's u8 in `changed` is set. One may come
/// twice. `kept` has a bit for each candidate.
Expr propose_in_buckets(const Candidates& candidates, const Judge& judge, const Expr& buckets,
                        const Expr& kept, const Expr& changed, const Expr& is_first_round);

/// The pairs that decide the candidates of which `is_open` is true, if they are taken one by one, and each is
/// tested against its likeliest kept neighbour. `partners` has each candidate's known matches, and `tested`
/// is the pairs that need no test. It finds the pairs by making those tests, on one thread.
Expr propose_in_order(const Candidates& candidates, const Judge& judge, const UnaryFunction& is_open,
                      const Expr& partners, const Expr& tested);

/// Whether `is_kept` is true of any of a candidate's `partners`.
Expr has_kept_partner(const Expr& partners, const Expr& candidate, const UnaryFunction& is_kept);

}  // namespace spotweld::ir::ops

#pragma once

// The second step of finding near-duplicates. Rows are taken in order, and each is kept unless it matches one
// that is kept already, which is then its *keeper*.

#include <cstdint>
#include <optional>

#include "ir/core/build.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {

/// How pairs of rows are judged. The numbers are f64 similarities.
struct Judge {
  /// Rows match if `similarities` gives this or more.
  Expr threshold;
  /// A pair whose estimate is lower is not tested.
  Expr least_plausible;
  /// A pair in a small bucket is tested if its estimate reaches this. Of a row's other pairs, only two are.
  Expr least_likely;
  /// Gives the similarity of each of a sorted vector of {earlier row, later row}.
  UnaryFunction similarities;
};

/// Which rounds of the work to run. Those for long chains are seldom needed, and double the time to plan.
struct Rounds {
  bool takes_chains = true;
  std::optional<Expr> resumed;  ///< The progress that an earlier run gave.
};

enum CopiesField : std::uint8_t {
  kCopies,  ///< {keeper, row, similarity} for each row that is not kept, sorted.
  kProgress,
  kHasChains,  ///< Whether rounds for chains were left out, and must follow.
};

/// A struct of those fields. `families` are as families.h has them. What happens in one family does not
/// depend on the others.
Expr find_copies(const SignatureTable& table, const Expr& families, const Expr& bands, const Judge& judge,
                 const Rounds& rounds);

/// For each of `count` rows, its keeper among `copies`, or else itself.
Expr keepers_of(const Expr& copies, const Expr& count);

}  // namespace spotweld::ir::ops

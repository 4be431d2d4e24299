#include "ir/ops/similarity/search/near_duplicates.h"

#include "ir/ops/similarity/search/families.h"
#include "ir/ops/similarity/search/judges.h"
#include "ir/ops/similarity/search/lsh_bands.h"
#include "ir/ops/similarity/search/lsh_buckets.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {
namespace {

Expr bands_for(const DuplicateSearch& search, const SignatureTable& table) {
  return search.bands ? checked_bands(search.operation, table, *search.bands)
                      : choose_bands(search.threshold, table.samples, /*needs_recall=*/true);
}

}  // namespace

Expr DuplicateSearch::families(const Expr& signatures, const Expr& shard) const {
  Names names;
  const SignatureTable table(operation, signatures, names);
  const Expr least =
      names("least", shingles ? least_plausible_estimate(threshold, table.samples) : threshold);
  const Expr fitting = names("bands", bands_for(*this, table));
  return names.in(find_families(table, least, fitting, shard));
}

Expr DuplicateSearch::copies(const Expr& signatures, const Expr& families, const UnaryFunction& bytes_of,
                             const Rounds& rounds) const {
  Names names;
  const SignatureTable table(operation, signatures, names);
  const Expr fitting = names("bands", bands_for(*this, table));
  const Judge judge = shingles ? judge_by_texts(bytes_of, *shingles, threshold, table.samples)
                               : judge_by_estimates(table, threshold);
  return names.in(find_copies(table, families, fitting, judge, rounds));
}

}  // namespace spotweld::ir::ops

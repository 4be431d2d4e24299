#include "ir/ops/similarity/search/lsh.h"

#include <spotweld/context.h>
#include <spotweld/duplicate_stages.h>
#include <spotweld/lsh.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/similarity/samples.h"
#include "ir/ops/similarity/search/lsh_bands.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace ops = ir::ops;

namespace {

using IntegerPair = std::tuple<std::int64_t, std::int64_t>;

ir::Expr bands_input(Bands bands) {
  return ir::tuple({detail::scalar_input(bands.count), detail::scalar_input(bands.size)});
}

}  // namespace

Array<double> jaccard(const AnyLazy& signatures, const AnyLazy& pairs) {
  return jaccard(signatures, signatures, pairs);
}

Array<double> jaccard(const AnyLazy& left, const AnyLazy& right, const AnyLazy& pairs) {
  return Array<double>(wrap(ops::jaccard(unwrap(left), unwrap(right), unwrap(pairs))));
}

Bands lsh_bands(double threshold, std::int64_t samples, BandRule rule) {
  const Lazy<IntegerPair> bands(wrap(ops::choose_bands(
      unwrap(lazy(detail::checked_threshold("lsh_bands", threshold))),
      detail::scalar_input(detail::checked_samples("lsh_bands", samples)), rule == BandRule::recall)));
  // The search is too short to pay for compiling it.
  const auto [count, size] = Context({.device = Device::interpreter}).evaluate(bands);
  return {count, size};
}

Array<Vec<std::uint64_t>> band_keys(const AnyLazy& signatures, Bands bands) {
  return Array<Vec<std::uint64_t>>(wrap(ops::band_keys(unwrap(signatures), bands_input(bands))));
}

Array<IntegerPair> lsh_candidates(const AnyLazy& signatures, Bands bands) {
  return Array<IntegerPair>(wrap(ops::lsh_candidates(unwrap(signatures), bands_input(bands))));
}

Array<std::int64_t> lsh_clusters(const AnyLazy& signatures, double threshold, std::optional<Bands> bands,
                                 Grouping grouping) {
  const auto stages = detail::DuplicateStages::estimated("lsh_clusters", threshold, bands);
  const Array<std::int64_t> families = stages.families(signatures);
  return grouping == Grouping::transitive ? families : stages.keepers(signatures, families);
}

}  // namespace spotweld

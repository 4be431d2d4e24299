// The generators that have no table of variables.

#include <spotweld/minhash.h>
#include <spotweld/operations.h>

#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld {

TokenMinHash::TokenMinHash(std::int64_t samples, std::uint32_t seed)
    : samples_(ir::ops::checked_samples("minhash", samples)), seed_(seed) {}

Lazy<Signatures> TokenMinHash::operator()(const AnyLazy& rows) const {
  return Lazy<Signatures>(spotweld::apply("token_minhash", rows, samples_, seed_));
}

MinHash::MinHash(std::int64_t samples, std::uint32_t seed, MinHashScheme scheme)
    : samples_(ir::ops::checked_samples("minhash", samples)), seed_(seed), scheme_(scheme) {}

Lazy<SetSignatures> MinHash::operator()(const AnyLazy& sets) const {
  return Lazy<SetSignatures>(spotweld::apply("minhash", sets, samples_, seed_, scheme_));
}

Lazy<SetSignatures> MinHash::operator()(const ShingleSets& sets) const {
  const auto& [unit, size, version] = sets.options();
  return Lazy<SetSignatures>(spotweld::apply("minhash", sets, samples_, seed_, scheme_, size, version, unit));
}

}  // namespace spotweld

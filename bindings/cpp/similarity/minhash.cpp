// The generators that have no table of variables.

#include "ir/ops/similarity/signing/minhash.h"

#include <span>

#include <spotweld/minhash.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/similarity/samples.h"
#include "ir/ops/similarity/signing/set_minhash.h"
#include "runtime/memory/memory.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace ops = ir::ops;

namespace {

template <class Word>
AnyLazy draw_permutations(std::int64_t samples, std::uint32_t seed) {
  const runtime::Bytes bytes = runtime::Memory(0).allocate(samples, 2 * sizeof(Word));
  const std::span multipliers(reinterpret_cast<Word*>(bytes.get()), samples);
  const std::span addends(multipliers.data() + samples, samples);
  ops::draw_permutations(seed, multipliers, addends);
  return AnyLazy(Value::zip({Value::view(kind_of<Word>, multipliers.data(), samples, sizeof(Word), bytes),
                             Value::view(kind_of<Word>, addends.data(), samples, sizeof(Word), bytes)}));
}

}  // namespace

TokenMinHash::TokenMinHash(std::int64_t samples, std::uint32_t seed)
    : samples_(detail::checked_samples("minhash", samples)), seed_(seed) {}

Lazy<Signatures> TokenMinHash::operator()(const AnyLazy& rows) const {
  return Lazy<Signatures>(detail::with_origin(
      wrap(ops::token_minhash(unwrap(rows), detail::scalar_input(samples_), detail::scalar_input(seed_))),
      {SignatureScheme::token, seed_}));
}

MinHash::MinHash(std::int64_t samples, std::uint32_t seed, MinHashScheme scheme)
    : samples_(detail::checked_samples("minhash", samples)),
      seed_(seed),
      scheme_(scheme),
      permutations_(scheme == MinHashScheme::legacy ? draw_permutations<std::uint64_t>(samples, seed)
                                                    : draw_permutations<std::uint32_t>(samples, seed)) {}

Lazy<SetSignatures> MinHash::operator()(const AnyLazy& sets) const { return sign(sets, std::nullopt); }

Lazy<SetSignatures> MinHash::operator()(const ShingleSets& sets) const { return sign(sets, sets.options()); }

Lazy<SetSignatures> MinHash::sign(const AnyLazy& sets, const std::optional<ShingleOptions>& shingles) const {
  const auto scheme = scheme_ == MinHashScheme::legacy ? SignatureScheme::legacy : SignatureScheme::affine32;
  return Lazy<SetSignatures>(detail::with_origin(wrap(ops::set_minhash(unwrap(sets), unwrap(permutations_))),
                                                 {scheme, seed_, shingles}));
}

}  // namespace spotweld

#include "ir/ops/similarity/signing/set_minhash.h"

#include <cstddef>

#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/signing/numpy_random.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {
namespace {

constexpr std::int64_t kHashCount = std::int64_t{1} << 32;
constexpr std::int64_t kPrime = (std::int64_t{1} << 61) - 1;

Expr checked_hash(const Expr& hash) {
  if (hash.type() == ScalarKind::u32) return hash;
  const Failure outside{ErrorCode::out_of_range, "minhash",
                        "row {position} has hash {0}, outside 0..4294967295"};
  return check(is_within(hash, integer(kHashCount)), cast(ScalarKind::u32, hash), outside, {hash});
}

/// The last step of the 32-bit MurmurHash3.
Expr scrambled(Expr bits) {
  bits = (bits ^ (bits >> 16)) * 0x85EBCA6B;
  bits = (bits ^ (bits >> 13)) * 0xC2B2AE35;
  return bits ^ (bits >> 16);
}

/// `bits % kPrime` with no division, since 2^61 leaves 1.
Expr modulo_prime(const Expr& bits) {
  const Expr folded = (bits & kPrime) + (bits >> 61);
  return (folded + ((folded + 1) >> 61)) & kPrime;
}

}  // namespace

void draw_permutations(std::uint32_t seed, std::span<std::uint32_t> multipliers,
                       std::span<std::uint32_t> addends) {
  NumpyRandom random(seed);
  for (std::uint32_t& multiplier : multipliers) multiplier = 2 * random.integer(0, kHashCount / 2) + 1;
  for (std::uint32_t& addend : addends) addend = random.integer(0, kHashCount);
}

void draw_permutations(std::uint32_t seed, std::span<std::uint64_t> multipliers,
                       std::span<std::uint64_t> addends) {
  NumpyRandom random(seed);
  for (std::size_t sample = 0; sample < multipliers.size(); ++sample) {
    multipliers[sample] = random.integer(1, kPrime);
    addends[sample] = random.integer(0, kPrime);
  }
}

Expr set_minhash(const Expr& sets, const Expr& permutations) {
  const Type& set_type = element_type("minhash", "the list of sets", sets);
  if (!set_type.is_vector())
    type_error("minhash", "a set must be a vector of hashes, not " + set_type.to_string());
  expect_integer("minhash", "a hash", set_type.element());
  const bool is_legacy = permutations.type().element().fields()[0] == ScalarKind::u64;

  return sign_rows(sets, length(permutations), [&](const Expr& /*index*/, const Expr& set) {
    const Expr hashes = map(set, [&](const Expr& hash) {
      return is_legacy ? checked_hash(hash) : scrambled(checked_hash(hash));
    });
    return map(permutations, [&](const Expr& permutation) {
      const auto permuted = [&](const Expr& hash) {
        // The legacy product wraps at 2^64 before the prime is applied, as NumPy's does.
        const Expr moved = permutation[0] * cast(permutation[0].type().scalar(), hash) + permutation[1];
        return is_legacy ? cast(ScalarKind::u32, modulo_prime(moved)) : moved;
      };
      return reduce(map(hashes, permuted), BinaryOp::min);
    });
  });
}

}  // namespace spotweld::ir::ops

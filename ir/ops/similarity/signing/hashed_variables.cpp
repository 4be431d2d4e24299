#include "ir/ops/similarity/signing/hashed_variables.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {
namespace {

/// One for each uniform variable.
constexpr std::int64_t kWordCount = 5;

Expr words_of(const Expr& state) {
  Exprs words;
  for (std::int64_t counter = 1; counter <= kWordCount; ++counter)
    words.push_back(cast(ScalarKind::u32, split_mix(state, integer(counter))));
  return tuple(std::move(words));
}

/// An f32 that is neither 0 nor 1. Both words are random already, so the steps need only hide that the four
/// results for two tokens and two samples come from four words. They keep to 32 bits, which lanes multiply
/// fast.
Expr uniform(const Expr& token_word, const Expr& sample_word) {
  Expr bits = (token_word ^ sample_word) * 0x85EBCA6B;
  bits = (bits ^ (bits >> 16)) * 0xC2B2AE35;
  return cast(ScalarKind::f32, cast(ScalarKind::i32, (bits >> 8) | 1)) * literal(0x1p-24F);
}

/// The logarithm of a normal, positive f32, to one part in 10^4. Each back end's own `log` rounds in its own
/// way, and this does not. Its terms are grouped so that few wait for each other.
Expr portable_log(const Expr& number) {
  constexpr std::int64_t kRootOfHalf = 0x3F3504F3;
  const Expr bits = bitcast(ScalarKind::i32, number);
  const Expr exponent = (bits - kRootOfHalf) >> 23;
  const Expr mantissa = bitcast(ScalarKind::f32, bits - (exponent << 23));
  const Expr f = mantissa - 1;
  const Expr square = f * f;
  const Expr low = literal(-0.49954F) * f + 1;
  const Expr high = (literal(-0.2699F) * f + literal(0.33571F)) + literal(0.1784F) * square;
  return (cast(ScalarKind::f32, exponent) * literal(0x1.62E43p-1F) + f * low) + (f * square) * high;
}

/// Gamma(2, 1) is the sum of two exponential variables.
Expr gamma(const Expr& first, const Expr& second) {
  return unary(UnaryOp::negate, portable_log(first * second));
}

}  // namespace

Expr token_key(const Expr& seed, const Expr& token) { return split_mix(split_mix(seed, integer(1)), token); }

Expr token_words(const Expr& key) { return words_of(key); }

Expr sample_words(const Expr& sample) { return words_of(split_mix(sample, integer(1))); }

Variables hashed_variables(const Expr& token, const Expr& sample) {
  const auto u = [&](std::size_t word) { return uniform(token[word], sample[word]); };
  return {gamma(u(0), u(1)), portable_log(gamma(u(2), u(3))), u(4)};
}

}  // namespace spotweld::ir::ops

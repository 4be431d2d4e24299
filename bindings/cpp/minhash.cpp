// Signatures, and the generators that have no table of variables.

#include "ir/ops/minhash.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include <spotweld/minhash.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/samples.h"
#include "ir/ops/set_minhash.h"
#include "ir/ops/signatures.h"
#include "ir/typing.h"
#include "runtime/memory.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace ops = ir::ops;

namespace {

/// The address of the words of signatures.
const std::uint32_t* checked_words(const Value& signatures) {
  const std::int64_t count =
      runtime::element_count(signatures[1].as<std::int64_t>(), signatures[2].as<std::int64_t>());
  if (count != signatures[0].size()) ir::type_error("signatures", "the shape does not match the data");
  return static_cast<const std::uint32_t*>(signatures[0].data());
}

/// Views a stored array, in which a `word` of u64 is two numbers.
Value view_signatures(const DenseArray& array, ScalarKind word) {
  const bool has_pairs = word == ScalarKind::u64;
  const std::vector<std::int64_t>& shape = array.shape;
  const bool has_axes = has_pairs ? shape.size() == 3 && shape[2] == 2 : shape.size() == 2;
  if (array.kind != ScalarKind::u32 || !has_axes || shape[0] < 0) {
    ir::type_error("signatures",
                   fmt::format("the array is {} of shape ({}), but must be u32 of shape (rows, samples{})",
                               name_of(array.kind), fmt::join(shape, ", "), has_pairs ? ", 2" : ""));
  }
  const std::int64_t count =
      runtime::element_count(shape[0], detail::checked_samples("signatures", shape[1]));
  return Value::structure({Value::view(word, array.data.get(), count, size_of(word), array.data),
                           Value(shape[0]), Value(shape[1])});
}

DenseArray share_words(const Value& signatures, std::vector<std::int64_t> shape) {
  return {
      ScalarKind::u32, std::move(shape), {std::make_shared<const Value>(signatures), signatures[0].data()}};
}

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

Signatures::Signatures(const Value& value)
    : value_(value),
      data_(checked_words(value)),
      rows_(value[1].as<std::int64_t>()),
      samples_(value[2].as<std::int64_t>()) {}

Signatures::Signatures(const DenseArray& array) : Signatures(view_signatures(array, ScalarKind::u64)) {}

DenseArray Signatures::array() const { return share_words(value_, {rows_, samples_, 2}); }

Array<std::int64_t> to_datasketch(const Lazy<Signatures>& signatures) {
  return Array<std::int64_t>(wrap(ops::signed_halves(unwrap(signatures))));
}

SetSignatures::SetSignatures(const Value& value)
    : value_(value),
      data_(checked_words(value)),
      rows_(value[1].as<std::int64_t>()),
      samples_(value[2].as<std::int64_t>()) {}

SetSignatures::SetSignatures(const DenseArray& array)
    : SetSignatures(view_signatures(array, ScalarKind::u32)) {}

DenseArray SetSignatures::array() const { return share_words(value_, {rows_, samples_}); }

TokenMinHash::TokenMinHash(std::int64_t samples, std::uint32_t seed)
    : samples_(detail::checked_samples("minhash", samples)), seed_(seed) {}

Lazy<Signatures> TokenMinHash::operator()(const AnyLazy& rows) const {
  return Lazy<Signatures>(
      wrap(ops::token_minhash(unwrap(rows), detail::scalar_input(samples_), detail::scalar_input(seed_))));
}

MinHash::MinHash(std::int64_t samples, std::uint32_t seed, MinHashScheme scheme)
    : samples_(detail::checked_samples("minhash", samples)),
      permutations_(scheme == MinHashScheme::legacy ? draw_permutations<std::uint64_t>(samples, seed)
                                                    : draw_permutations<std::uint32_t>(samples, seed)) {}

Lazy<SetSignatures> MinHash::operator()(const AnyLazy& sets) const {
  return Lazy<SetSignatures>(wrap(ops::set_minhash(unwrap(sets), unwrap(permutations_))));
}

}  // namespace spotweld

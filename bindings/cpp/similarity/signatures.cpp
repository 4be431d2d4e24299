// Signatures as values.

#include "ir/ops/similarity/signing/signatures.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <spotweld/signatures.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/similarity/stored_signatures.h"
#include "ir/core/typing.h"
#include "runtime/memory/memory.h"

namespace spotweld {
namespace {

constexpr std::size_t kOrigin = 3;

bool are_weighted(const Value& signatures) { return signatures[0].type().element() == ScalarKind::u64; }

std::span<const std::uint32_t> checked_words(const Value& signatures) {
  const std::int64_t count =
      runtime::element_count(signatures[1].as<std::int64_t>(), signatures[2].as<std::int64_t>());
  if (count != signatures[0].size()) ir::type_error("signatures", "the shape does not match the data");
  return {static_cast<const std::uint32_t*>(signatures[0].data()),
          static_cast<std::size_t>(are_weighted(signatures) ? 2 * count : count)};
}

io::OriginNumbers numbers_of(const SignatureOrigin& origin) {
  const auto& [scheme, seed, shingles] = origin;
  constexpr std::int64_t kUnknown = -1;
  return {scheme ? static_cast<std::int64_t>(*scheme) : kUnknown, seed ? *seed : kUnknown,
          shingles ? shingles->version : kUnknown,
          shingles ? static_cast<std::int64_t>(shingles->unit) : kUnknown,
          shingles ? shingles->size : kUnknown};
}

SignatureOrigin signature_origin(const io::OriginNumbers& numbers) {
  const auto& [scheme, seed, version, unit, size] = numbers;
  SignatureOrigin origin;
  if (scheme >= 0) origin.scheme = static_cast<SignatureScheme>(scheme);
  if (seed >= 0) origin.seed = static_cast<std::uint32_t>(seed);
  if (version >= 0) origin.shingles = {static_cast<ShingleUnit>(unit), size, static_cast<int>(version)};
  return origin;
}

Value as_value(const SignatureOrigin& origin) {
  std::vector<Value> fields;
  for (const std::int64_t number : numbers_of(origin)) fields.emplace_back(number);
  return Value::structure(fields);
}

/// Views a stored array, in which a `word` of u64 is two numbers.
Value view_signatures(const DenseArray& array, ScalarKind word, const SignatureOrigin& origin) {
  const bool has_pairs = word == ScalarKind::u64;
  const std::vector<std::int64_t>& shape = array.shape;
  const bool has_axes = has_pairs ? shape.size() == 3 && shape[2] == 2 : shape.size() == 2;
  if (array.kind != ScalarKind::u32 || !has_axes || shape[0] < 0) {
    ir::type_error("signatures",
                   fmt::format("the array is {} of shape ({}), but must be u32 of shape (rows, samples{})",
                               name_of(array.kind), fmt::join(shape, ", "), has_pairs ? ", 2" : ""));
  }
  const std::int64_t count =
      runtime::element_count(shape[0], ir::ops::checked_samples("signatures", shape[1]));
  return Value::structure({Value::view(word, array.data.get(), count, size_of(word), array.data),
                           Value(shape[0]), Value(shape[1]), as_value(origin)});
}

}  // namespace

AnyLazy detail::with_origin(const AnyLazy& signatures, const SignatureOrigin& origin) {
  return wrap(ir::ops::with_origin(unwrap(signatures), numbers_of(origin)));
}

detail::SignatureWords::SignatureWords(const Value& value)
    : value_(value),
      data_(checked_words(value)),
      rows_(value[1].as<std::int64_t>()),
      samples_(value[2].as<std::int64_t>()) {}

detail::SignatureWords::SignatureWords(const DenseArray& array, ScalarKind word,
                                       const SignatureOrigin& origin)
    : SignatureWords(view_signatures(array, word, origin)) {}

DenseArray detail::SignatureWords::array() const {
  std::vector shape = {rows_, samples_};
  if (are_weighted(value_)) shape.push_back(2);
  return {ScalarKind::u32, std::move(shape), {std::make_shared<const Value>(value_), data_.data()}};
}

SignatureOrigin detail::SignatureWords::origin() const {
  io::OriginNumbers numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = value_[kOrigin][i].as<std::int64_t>();
  return signature_origin(numbers);
}

Array<std::int64_t> to_datasketch(const Lazy<Signatures>& signatures) {
  return Array<std::int64_t>(detail::wrap(ir::ops::signed_halves(detail::unwrap(signatures))));
}

io::OriginNumbers detail::origin_numbers(const SignatureOrigin& origin) { return numbers_of(origin); }

Value detail::view_stored(const io::SignatureFile& file) {
  const ScalarKind word = file.words.shape.size() == 3 ? ScalarKind::u64 : ScalarKind::u32;
  return view_signatures(file.words, word, signature_origin(file.origin));
}

}  // namespace spotweld

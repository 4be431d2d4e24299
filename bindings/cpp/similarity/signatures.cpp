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

/// The address of the words of signatures.
const std::uint32_t* checked_words(const Value& signatures) {
  const std::int64_t count =
      runtime::element_count(signatures[1].as<std::int64_t>(), signatures[2].as<std::int64_t>());
  if (count != signatures[0].size()) ir::type_error("signatures", "the shape does not match the data");
  return static_cast<const std::uint32_t*>(signatures[0].data());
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

SignatureOrigin origin_in(const Value& signatures) {
  io::OriginNumbers numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = signatures[kOrigin][i].as<std::int64_t>();
  return signature_origin(numbers);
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

DenseArray share_words(const Value& signatures, std::vector<std::int64_t> shape) {
  return {
      ScalarKind::u32, std::move(shape), {std::make_shared<const Value>(signatures), signatures[0].data()}};
}

}  // namespace

AnyLazy detail::with_origin(const AnyLazy& signatures, const SignatureOrigin& origin) {
  return wrap(ir::ops::with_origin(unwrap(signatures), numbers_of(origin)));
}

Signatures::Signatures(const Value& value)
    : value_(value),
      data_(checked_words(value)),
      rows_(value[1].as<std::int64_t>()),
      samples_(value[2].as<std::int64_t>()) {}

Signatures::Signatures(const DenseArray& array, const SignatureOrigin& origin)
    : Signatures(view_signatures(array, ScalarKind::u64, origin)) {}

DenseArray Signatures::array() const { return share_words(value_, {rows_, samples_, 2}); }
SignatureOrigin Signatures::origin() const { return origin_in(value_); }

Array<std::int64_t> to_datasketch(const Lazy<Signatures>& signatures) {
  return Array<std::int64_t>(detail::wrap(ir::ops::signed_halves(detail::unwrap(signatures))));
}

SetSignatures::SetSignatures(const Value& value)
    : value_(value),
      data_(checked_words(value)),
      rows_(value[1].as<std::int64_t>()),
      samples_(value[2].as<std::int64_t>()) {}

SetSignatures::SetSignatures(const DenseArray& array, const SignatureOrigin& origin)
    : SetSignatures(view_signatures(array, ScalarKind::u32, origin)) {}

DenseArray SetSignatures::array() const { return share_words(value_, {rows_, samples_}); }
SignatureOrigin SetSignatures::origin() const { return origin_in(value_); }

io::OriginNumbers detail::origin_numbers(const SignatureOrigin& origin) { return numbers_of(origin); }

Value detail::view_stored(const io::SignatureFile& file) {
  const ScalarKind word = file.words.shape.size() == 3 ? ScalarKind::u64 : ScalarKind::u32;
  return view_signatures(file.words, word, signature_origin(file.origin));
}

}  // namespace spotweld

#pragma once

// What minhash.h computes for each row, and lsh.h compares.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <tuple>

#include <spotweld/formats.h>
#include <spotweld/lazy.h>
#include <spotweld/shingles.h>

namespace spotweld {

enum class SignatureScheme : std::uint8_t { affine32, legacy, weighted, token };

/// What made some signatures, as far as it is known. Comparing those of different origins is an error.
struct SignatureOrigin {
  std::optional<SignatureScheme> scheme;
  std::optional<std::uint32_t> seed;
  std::optional<ShingleOptions> shingles;
  bool operator==(const SignatureOrigin&) const = default;
};

namespace detail {
template <class Word>
using SignatureFields =
    std::tuple<Vec<Word>, std::int64_t, std::int64_t,
               std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t>>;

SPOTWELD_API AnyLazy with_origin(const AnyLazy& signatures, const SignatureOrigin& origin);

/// What both kinds of signatures have.
class SPOTWELD_API SignatureWords {
 public:
  [[nodiscard]] DenseArray array() const;
  [[nodiscard]] SignatureOrigin origin() const;
  /// Writes them and their origin to an .npz file, whole or not at all.
  void save(const std::filesystem::path& path) const;

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t samples() const { return samples_; }
  /// The elements of `array()`. Of weighted signatures, every `k` and `t` in turn, with `t` in two's
  /// complement.
  [[nodiscard]] std::span<const std::uint32_t> data() const { return data_; }

 protected:
  explicit SignatureWords(const Value& value);
  /// A `word` of u64 is a `k` and a `t`.
  SignatureWords(const DenseArray& array, ScalarKind word, const SignatureOrigin& origin);

  [[nodiscard]] const Value& value() const { return value_; }
  [[nodiscard]] bool equals(const SignatureWords& other) const {
    return samples_ == other.samples_ && std::ranges::equal(data_, other.data_);
  }

 private:
  Value value_;
  std::span<const std::uint32_t> data_;
  std::int64_t rows_;
  std::int64_t samples_;
};
}  // namespace detail

/// Weighted minhash signatures: uint32 of shape (rows, samples, 2), in C order. Cheap to copy.
class SPOTWELD_API Signatures : public detail::SignatureWords {
 public:
  /// The `k` of every sample of a row with no positive weight. Such a row is similar to nothing.
  static constexpr std::uint32_t kNoColumn = 0xFFFFFFFF;

  /// Shares stored signatures, which must have that type and shape.
  explicit Signatures(const DenseArray& array, const SignatureOrigin& origin = {})
      : SignatureWords(array, ScalarKind::u64, origin) {}

  /// The column that a sample drew, and its `t`.
  [[nodiscard]] std::uint32_t k(std::int64_t row, std::int64_t sample) const {
    return data()[2 * (row * samples() + sample)];
  }
  [[nodiscard]] std::int32_t t(std::int64_t row, std::int64_t sample) const {
    return static_cast<std::int32_t>(data()[2 * (row * samples() + sample) + 1]);
  }

  bool operator==(const Signatures& other) const { return equals(other); }

 private:
  friend struct Codec<Signatures>;
  explicit Signatures(const Value& value) : SignatureWords(value) {}
};

template <>
struct Codec<Signatures> : FixedCodec<Signatures> {
  static Type type() { return Codec<detail::SignatureFields<std::uint64_t>>::type(); }
  static Value encode(const Signatures& signatures) { return signatures.value(); }
  static Signatures decode(const Value& value) { return Signatures(value); }
};

/// Every `k` and `t` in turn, as the signed int64 that datasketch keeps in `hashvalues`.
SPOTWELD_API Array<std::int64_t> to_datasketch(const Lazy<Signatures>& signatures);

/// Plain MinHash signatures: uint32 of shape (rows, samples), in C order. Cheap to copy.
class SPOTWELD_API SetSignatures : public detail::SignatureWords {
 public:
  /// Every sample of an empty set. Such a row is similar to nothing.
  static constexpr std::uint32_t kNoHash = 0xFFFFFFFF;

  /// Shares stored signatures, which must have that type and shape.
  explicit SetSignatures(const DenseArray& array, const SignatureOrigin& origin = {})
      : SignatureWords(array, ScalarKind::u32, origin) {}

  /// What datasketch calls `hashvalues`.
  [[nodiscard]] std::span<const std::uint32_t> row(std::int64_t index) const {
    return data().subspan(index * samples(), samples());
  }

  bool operator==(const SetSignatures& other) const { return equals(other); }

 private:
  friend struct Codec<SetSignatures>;
  explicit SetSignatures(const Value& value) : SignatureWords(value) {}
};

template <>
struct Codec<SetSignatures> : FixedCodec<SetSignatures> {
  static Type type() { return Codec<detail::SignatureFields<std::uint32_t>>::type(); }
  static Value encode(const SetSignatures& signatures) { return signatures.value(); }
  static SetSignatures decode(const Value& value) { return SetSignatures(value); }
};

/// The signatures that `save` wrote, of either kind, or those in an .npy file, whose origin is not known.
SPOTWELD_API AnyLazy load_signatures(const std::filesystem::path& path);

}  // namespace spotweld

#pragma once

// Signatures of rows, from which lsh.h estimates how alike the rows are.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <tuple>

#include <spotweld/formats.h>
#include <spotweld/lazy.h>

namespace spotweld {

class Context;

/// Weighted minhash signatures: uint32 of shape (rows, samples, 2), in C order. Cheap to copy.
class SPOTWELD_API Signatures {
 public:
  /// The `k` of every sample of a row with no positive weight. Such a row is similar to nothing.
  static constexpr std::uint32_t kNoColumn = 0xFFFFFFFF;

  /// Shares stored signatures, which must have that type and shape.
  explicit Signatures(const DenseArray& array);
  [[nodiscard]] DenseArray array() const;

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t samples() const { return samples_; }

  /// The column that a sample drew, and its `t`.
  [[nodiscard]] std::uint32_t k(std::int64_t row, std::int64_t sample) const {
    return data_[2 * (row * samples_ + sample)];
  }
  [[nodiscard]] std::int32_t t(std::int64_t row, std::int64_t sample) const {
    return static_cast<std::int32_t>(data_[2 * (row * samples_ + sample) + 1]);
  }

  /// Every `k` and `t` in turn, with `t` in two's complement.
  [[nodiscard]] std::span<const std::uint32_t> data() const {
    return {data_, static_cast<std::size_t>(2 * rows_ * samples_)};
  }

  bool operator==(const Signatures& other) const {
    return samples_ == other.samples_ && std::ranges::equal(data(), other.data());
  }

 private:
  friend struct Codec<Signatures>;
  explicit Signatures(const Value& value);

  Value value_;
  const std::uint32_t* data_;
  std::int64_t rows_;
  std::int64_t samples_;
};

template <>
struct Codec<Signatures> : FixedCodec<Signatures> {
  static Type type() { return Codec<std::tuple<Vec<std::uint64_t>, std::int64_t, std::int64_t>>::type(); }
  static Value encode(const Signatures& signatures) { return signatures.value_; }
  static Signatures decode(const Value& value) { return Signatures(value); }
};

/// Every `k` and `t` in turn, as the signed int64 that datasketch keeps in `hashvalues`.
SPOTWELD_API Array<std::int64_t> to_datasketch(const Lazy<Signatures>& signatures);

/// Plain MinHash signatures: uint32 of shape (rows, samples), in C order. Cheap to copy.
class SPOTWELD_API SetSignatures {
 public:
  /// Every sample of an empty set. Such a row is similar to nothing.
  static constexpr std::uint32_t kNoHash = 0xFFFFFFFF;

  /// Shares stored signatures, which must have that type and shape.
  explicit SetSignatures(const DenseArray& array);
  [[nodiscard]] DenseArray array() const;

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t samples() const { return samples_; }

  /// What datasketch calls `hashvalues`.
  [[nodiscard]] std::span<const std::uint32_t> row(std::int64_t index) const {
    return {data_ + index * samples_, static_cast<std::size_t>(samples_)};
  }
  [[nodiscard]] std::span<const std::uint32_t> data() const {
    return {data_, static_cast<std::size_t>(rows_ * samples_)};
  }

  bool operator==(const SetSignatures& other) const {
    return samples_ == other.samples_ && std::ranges::equal(data(), other.data());
  }

 private:
  friend struct Codec<SetSignatures>;
  explicit SetSignatures(const Value& value);

  Value value_;
  const std::uint32_t* data_;
  std::int64_t rows_;
  std::int64_t samples_;
};

template <>
struct Codec<SetSignatures> : FixedCodec<SetSignatures> {
  static Type type() { return Codec<std::tuple<Vec<std::uint32_t>, std::int64_t, std::int64_t>>::type(); }
  static Value encode(const SetSignatures& signatures) { return signatures.value_; }
  static SetSignatures decode(const Value& value) { return SetSignatures(value); }
};

/// The random variables of weighted minhash, each float32 of shape (samples, dim).
struct MinHashVariables {
  DenseArray r;     ///< From 1e-30 to 1e30.
  DenseArray ln_c;  ///< From -1e30 to 1e30.
  DenseArray beta;  ///< From 0 to 1.
};

/// Ioffe's consistent weighted sampling. Its variables take `12 * dim * samples` bytes, which copies share.
/// The first long row adds a third to that: a ranking, with which such rows skip most of their work.
class SPOTWELD_API WeightedMinHash {
 public:
  /// Draws the variables of datasketch's `WeightedMinHashGenerator(dim, samples, seed)`.
  explicit WeightedMinHash(std::int64_t dim, std::int64_t samples = 128, std::uint32_t seed = 1);
  /// Checks and copies `variables`, whose shape gives `dim` and `samples`.
  explicit WeightedMinHash(const MinHashVariables& variables);
  /// Draws nothing. Until `set_variables`, whatever needs the variables is an error.
  [[nodiscard]] static WeightedMinHash deferred(std::int64_t dim, std::int64_t samples = 128);
  /// Reads what `save` wrote.
  [[nodiscard]] static WeightedMinHash load(const std::filesystem::path& path);

  [[nodiscard]] std::int64_t dim() const { return dim_; }
  [[nodiscard]] std::int64_t samples() const { return samples_; }

  [[nodiscard]] bool has_variables() const { return tables_ != nullptr; }
  /// A copy.
  [[nodiscard]] MinHashVariables variables() const;
  /// Checks and copies `variables`, or throws and changes nothing. Copies of the generator, and lazy values
  /// that it has made, keep the old ones.
  void set_variables(const MinHashVariables& variables);
  /// Writes the variables to an .npz file, whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// The signature of each row of a lazy matrix. Zero weights are skipped, and a column that a row stores
  /// twice has the sum of its weights. A negative, NaN or infinite weight, or a column outside `dim`, is an
  /// error that names the row.
  [[nodiscard]] Lazy<Signatures> operator()(const AnyLazy& matrix) const;
  /// The same, for the rows from `begin` up to `end`. An `end` past the last row is clamped, and a `begin`
  /// past that is an error.
  [[nodiscard]] Lazy<Signatures> operator()(const AnyLazy& matrix, std::int64_t begin,
                                            std::int64_t end) const;

  /// The same generator, with its ranking made now. That and the variables are kept on the context's GPU, so
  /// that no evaluation copies them there.
  [[nodiscard]] WeightedMinHash persist(const Context& context) const;

 private:
  struct Tables;
  WeightedMinHash(std::shared_ptr<const Tables> tables, std::int64_t dim, std::int64_t samples);
  [[nodiscard]] const Tables& tables() const;

  std::int64_t dim_;
  std::int64_t samples_;
  std::shared_ptr<const Tables> tables_;
};

/// Weighted minhash with no table, for 64-bit hashed tokens: each variable is a hash of (seed, token,
/// sample). A signature's `k` is 32 bits of a hash of the token.
class SPOTWELD_API TokenMinHash {
 public:
  /// Of the hash. Signatures compare only if their versions, seeds and samples are equal.
  static constexpr int kVersion = 1;

  explicit TokenMinHash(std::int64_t samples = 128, std::uint32_t seed = 1);

  [[nodiscard]] std::int64_t samples() const { return samples_; }

  /// `rows` is an array of arrays of (integer token, weight), or a matrix whose columns are the tokens.
  /// Weights are treated as by `WeightedMinHash`.
  [[nodiscard]] Lazy<Signatures> operator()(const AnyLazy& rows) const;

 private:
  std::int64_t samples_;
  std::uint32_t seed_;
};

/// How datasketch permutes hashes: `affine32` by default since its version 2.0, and `legacy` before.
enum class MinHashScheme : std::uint8_t { affine32, legacy };

/// Plain MinHash, equal to datasketch's `MinHash(samples, seed, scheme=scheme)`.
class SPOTWELD_API MinHash {
 public:
  explicit MinHash(std::int64_t samples = 128, std::uint32_t seed = 1,
                   MinHashScheme scheme = MinHashScheme::affine32);

  [[nodiscard]] std::int64_t samples() const { return samples_; }

  /// The signature of each of an array of arrays of 32-bit hashes. Their order and repeats do not matter. An
  /// integer outside 0..2^32 - 1 is an error that names the row.
  [[nodiscard]] Lazy<SetSignatures> operator()(const AnyLazy& sets) const;

 private:
  std::int64_t samples_;
  AnyLazy permutations_;
};

}  // namespace spotweld

#pragma once

// Generators of signatures, from which lsh.h estimates how alike rows are.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include <spotweld/context.h>
#include <spotweld/signatures.h>

namespace spotweld {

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
  [[nodiscard]] WeightedMinHash persist(const Context& context = default_context()) const;

 private:
  struct Tables;
  WeightedMinHash(std::shared_ptr<const Tables> tables, std::int64_t dim, std::int64_t samples);
  [[nodiscard]] const Tables& tables() const;

  std::int64_t dim_;
  std::int64_t samples_;
  std::shared_ptr<const Tables> tables_;
};

/// Of `TokenMinHash`'s hash. Signatures compare only if their versions, seeds and samples are equal.
inline constexpr int kTokenMinHashVersion = 1;

/// Weighted minhash with no table, for 64-bit hashed tokens: each variable is a hash of (seed, token,
/// sample). A signature's `k` is 32 bits of a hash of the token.
class SPOTWELD_API TokenMinHash {
 public:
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
  /// The same, and the signatures' origin includes the shingles' options.
  [[nodiscard]] Lazy<SetSignatures> operator()(const ShingleSets& sets) const;

 private:
  std::int64_t samples_;
  std::uint32_t seed_;
  MinHashScheme scheme_;
};

}  // namespace spotweld

#pragma once

// Finding similar rows. `signatures` are lazy `Signatures` or `SetSignatures`, from minhash.h. An empty row
// is similar to nothing, not even to itself.

#include <cstdint>
#include <optional>
#include <tuple>

#include <spotweld/operations.h>

namespace spotweld {

/// For each of an array of (row, row) pairs, the share of their samples that agree, which estimates their
/// Jaccard similarity. A row outside the signatures is an error that names the pair.
inline Array<double> jaccard(const AnyLazy& signatures, const AnyLazy& pairs) {
  return Array<double>(spotweld::apply("jaccard", signatures, pairs));
}
/// The same for (row of `left`, row of `right`). Both must come from equal generators.
inline Array<double> jaccard(const AnyLazy& left, const AnyLazy& right, const AnyLazy& pairs) {
  return Array<double>(spotweld::apply("jaccard", left, pairs, right));
}

/// Band `i` is the samples from `i * size` up to `(i + 1) * size`. Rows of similarity `s` agree in some whole
/// band with the chance `P(s) = 1 - (1 - s^size)^count`.
struct Bands {
  std::int64_t count = 0;
  std::int64_t size = 0;
  bool operator==(const Bands&) const = default;
};

enum class BandRule : std::uint8_t {
  /// The least area of `P` below the threshold plus that of `1 - P` above it, as in datasketch.
  balanced,
  /// The same among bands with `P(threshold + min(0.1, (1 - threshold) / 2)) >= 0.99`. If there are none, a
  /// band for each sample.
  recall,
};

/// `threshold` is from 0 to 1.
SPOTWELD_API Bands lsh_bands(double threshold, std::int64_t samples, BandRule rule = BandRule::balanced);

/// For each row, a hash of each band and its place, for an index of your own. An empty row has none.
inline Array<Vec<std::uint64_t>> band_keys(const AnyLazy& signatures, Bands bands) {
  return Array<Vec<std::uint64_t>>(
      spotweld::apply("band_keys", signatures, std::tuple(bands.count, bands.size)));
}

/// The (lower row, higher row) pairs that agree in a band, sorted, each once. Of rows with equal signatures
/// the first stands for all: each of the others is paired with it alone.
inline Array<std::tuple<std::int64_t, std::int64_t>> lsh_candidates(const AnyLazy& signatures, Bands bands) {
  return Array<std::tuple<std::int64_t, std::int64_t>>(
      spotweld::apply("lsh_candidates", signatures, std::tuple(bands.count, bands.size)));
}

enum class Grouping : std::uint8_t {
  star,        ///< Rows are taken in order. Each joins a group whose first row it matches, or starts one.
  transitive,  ///< Rows are in one group if a chain of matches connects them.
};

/// For each row, the number of its group's first row. Two candidates match if their `jaccard` is at least
/// `threshold`. That is an estimate, so to delete documents use `near_duplicates`. Without `bands`, they are
/// chosen by `BandRule::recall`.
SPOTWELD_API Array<std::int64_t> lsh_clusters(const AnyLazy& signatures, double threshold = 0.8,
                                              std::optional<Bands> bands = std::nullopt,
                                              Grouping grouping = Grouping::star);

}  // namespace spotweld

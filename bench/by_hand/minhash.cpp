#include <array>
#include <cmath>
#include <limits>

#include "bench/by_hand/plain.h"

/// Tries every entry for each of 128 samples. `variables` has the shape (columns, 3, samples), for r, ln_c
/// and beta, and `signatures` (rows, samples, 2).
PLAIN_API void plain_minhash(const float* variables, const std::int64_t* indptr, std::int64_t rows,
                             const std::int32_t* indices, const float* weights, std::int32_t* signatures) {
  constexpr std::int64_t kSamples = 128;
  on_each_core(rows, [=](int, std::int64_t first, std::int64_t end) {
    for (std::int64_t row = first; row < end; ++row) {
      std::array<float, kSamples> least{};
      std::array<float, kSamples> best_t{};
      std::array<std::int32_t, kSamples> best_k{};
      least.fill(std::numeric_limits<float>::infinity());
      for (std::int64_t entry = indptr[row]; entry < indptr[row + 1]; ++entry) {
        const std::int32_t column = indices[entry];
        const auto ln_w = static_cast<float>(std::log(static_cast<double>(weights[entry])));
        const float* r = variables + 3 * kSamples * column;
        const float* ln_c = r + kSamples;
        const float* beta = ln_c + kSamples;
        for (std::int64_t s = 0; s < kSamples; ++s) {
          const float t = std::floor(ln_w / r[s] + beta[s]);
          const float ln_a = (ln_c[s] - (t - beta[s]) * r[s]) - r[s];
          const bool wins = ln_a < least[s];
          least[s] = wins ? ln_a : least[s];
          best_t[s] = wins ? t : best_t[s];
          best_k[s] = wins ? column : best_k[s];
        }
      }
      for (std::int64_t s = 0; s < kSamples; ++s) {
        signatures[2 * (row * kSamples + s)] = best_k[s];
        signatures[2 * (row * kSamples + s) + 1] = static_cast<std::int32_t>(best_t[s]);
      }
    }
  });
}

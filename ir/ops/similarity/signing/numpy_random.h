#pragma once

#include <cstdint>
#include <optional>
#include <random>

namespace spotweld::ir::ops {

/// The stream of NumPy's legacy `RandomState(seed)`, bit for bit, however the calls are interleaved.
/// Like NumPy's, the gamma draws rest on the C library's `log`.
class NumpyRandom {
 public:
  explicit NumpyRandom(std::uint32_t seed) : engine_(seed) {}

  /// As `uniform(0, 1)`.
  double uniform();

  /// As `gamma(shape, 1)`. Throws unless `shape` is finite and above 1.
  double gamma(double shape);

  /// As `randint(low, high)` with an unsigned type of 32 or 64 bits. `high` must be at least `low + 2`.
  std::uint64_t integer(std::uint64_t low, std::uint64_t high);

 private:
  double gaussian();

  std::mt19937 engine_;
  std::optional<double> spare_gaussian_;  ///< Gaussians come in pairs.
};

}  // namespace spotweld::ir::ops

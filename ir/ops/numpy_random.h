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

 private:
  double gaussian();

  std::mt19937 engine_;
  std::optional<double> spare_gaussian_;  ///< Gaussians come in pairs.
};

}  // namespace spotweld::ir::ops

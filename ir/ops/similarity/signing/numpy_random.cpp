// The order of the operations in each formula decides its last bit, so none may be rearranged.

#include "ir/ops/similarity/signing/numpy_random.h"

#include <bit>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <spotweld/error.h>

namespace spotweld::ir::ops {

// Matsumoto and Nishimura's 53-bit fraction: 27 bits of one output above 26 of the next.
double NumpyRandom::uniform() {
  const std::uint64_t high = engine_() >> 5;
  const std::uint64_t low = engine_() >> 6;
  return static_cast<double>(high << 26 | low) * 0x1p-53;
}

// Draws just enough bits, until they fall in the range.
std::uint64_t NumpyRandom::integer(std::uint64_t low, std::uint64_t high) {
  const std::uint64_t most = high - low - 1;
  const std::uint64_t mask = ~std::uint64_t{0} >> std::countl_zero(most);
  while (true) {
    std::uint64_t bits = engine_();
    if (most >> 32 != 0) bits = bits << 32 | engine_();
    if ((bits & mask) <= most) return low + (bits & mask);
  }
}

// Marsaglia's polar method. NumPy returns the second of the pair first.
double NumpyRandom::gaussian() {
  if (spare_gaussian_) return *std::exchange(spare_gaussian_, std::nullopt);
  while (true) {
    const double x = 2 * uniform() - 1;
    const double y = 2 * uniform() - 1;
    const double radius_squared = x * x + y * y;
    if (radius_squared >= 1 || radius_squared == 0) continue;
    const double scale = std::sqrt(-2 * std::log(radius_squared) / radius_squared);
    spare_gaussian_ = scale * x;
    return scale * y;
  }
}

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000), with the paper's letters.
double NumpyRandom::gamma(double shape) {
  if (!std::isfinite(shape) || shape <= 1) {
    throw Error(ErrorCode::invalid_value, "gamma",
                fmt::format("the shape {} is not a finite number above 1", shape));
  }
  const double d = shape - 1.0 / 3;
  const double c = 1 / std::sqrt(9 * d);
  while (true) {
    const double x = gaussian();
    const double root = 1 + c * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform();
    const bool under_squeeze = u < 1 - 0.0331 * (x * x) * (x * x);
    if (under_squeeze || std::log(u) < 0.5 * x * x + d * (1 - v + std::log(v))) return d * v;
  }
}

}  // namespace spotweld::ir::ops

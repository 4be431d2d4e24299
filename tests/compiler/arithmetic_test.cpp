// The arithmetic that the CPU's emitter writes out, at each vector width.

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

class AtEachWidth : public ::testing::TestWithParam<int> {
 protected:
  template <class T>
  void expect_exact_division() {
    std::vector<T> edges;
    for (int bit = 0; bit < std::numeric_limits<std::make_unsigned_t<T>>::digits; ++bit) {
      for (const std::uint64_t near : {(1ULL << bit) - 1, 1ULL << bit, (1ULL << bit) + 1})
        edges.insert(edges.end(),
                     {static_cast<T>(near), static_cast<T>(0 - near), static_cast<T>(random_() >> bit)});
    }
    for (const T divisor : edges) {
      if (divisor == 0) continue;
      const std::vector<T> divisors(edges.size(), divisor);
      const auto [by_scalar, by_lanes, rests] = context_.evaluate(
          view(edges) / lazy(divisor), view(edges) / view(divisors), view(edges) % lazy(divisor));
      for (std::size_t i = 0; i < edges.size(); ++i) {
        const bool negates = std::is_signed_v<T> && divisor == static_cast<T>(-1);
        const T quotient = negates ? static_cast<T>(0ULL - edges[i]) : edges[i] / divisor;
        ASSERT_EQ(by_scalar[i], quotient) << +edges[i] << " / " << +divisor;
        ASSERT_EQ(by_lanes[i], quotient) << +edges[i] << " / " << +divisor;
        ASSERT_EQ(rests[i], negates ? 0 : edges[i] % divisor) << +edges[i] << " % " << +divisor;
      }
    }
  }

  template <class T>
  void expect_accurate_maths() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> specials = {0,
                               Limits::denorm_min(),
                               Limits::min(),
                               0.5,
                               1,
                               2,
                               2.5,
                               3,
                               1 / Limits::epsilon() + 1,
                               Limits::max(),
                               Limits::infinity(),
                               Limits::quiet_NaN()};
    for (const T size : std::vector(specials)) specials.push_back(-size);
    std::vector<T> xs;
    std::vector<T> ys;
    for (const T x : specials) {
      xs.insert(xs.end(), specials.size(), x);
      ys.insert(ys.end(), specials.begin(), specials.end());
    }
    std::uniform_real_distribution<T> unit(-1, 1);
    const T reach = std::log(Limits::max());
    for (int i = 0; i < 30'000; ++i) {
      const T x = std::exp(unit(random_) * (i % 2 == 0 ? 3 : reach));
      const T y = unit(random_) * reach * T{1.1} / std::log(x);
      xs.push_back(i % 3 == 0 ? -x : x);
      ys.push_back(i % 3 == 0 ? std::round(y) : y);
    }
    const auto [tangents, powers] = context_.evaluate(tanh(view(xs)), pow(view(xs), view(ys)));
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const long double x = xs[i];
      ASSERT_LE(ulps_from(std::tanh(x), tangents[i]), 3) << "tanh " << x;
      ASSERT_LE(ulps_from(std::pow(x, ys[i]), powers[i]), 1) << x << " to the " << ys[i];
    }
  }

 private:
  template <class T>
  static long double ulps_from(long double exact, T given) {
    const auto rounded = static_cast<T>(exact);
    if (std::isnan(rounded)) return std::isnan(given) ? 0 : HUGE_VAL;
    if (std::signbit(rounded) != std::signbit(given)) return HUGE_VAL;
    if (given == rounded) return 0;
    const T size = std::abs(rounded);
    return std::abs(given - exact) / (std::nextafter(size, std::numeric_limits<T>::infinity()) - size);
  }

  Context context_{Options{.device = Device::cpu, .vector_bits = GetParam()}};
  std::mt19937_64 random_{static_cast<unsigned>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Arithmetic, AtEachWidth, ::testing::Values(128, 256, 512));

TEST_P(AtEachWidth, DivisionIsExact) {
  expect_exact_division<std::int8_t>();
  expect_exact_division<std::uint8_t>();
  expect_exact_division<std::int16_t>();
  expect_exact_division<std::uint16_t>();
  expect_exact_division<std::int32_t>();
  expect_exact_division<std::uint32_t>();
  expect_exact_division<std::int64_t>();
  expect_exact_division<std::uint64_t>();
}

TEST_P(AtEachWidth, TanhAndPowersAreWithinTheirStatedUlps) {
  expect_accurate_maths<float>();
  expect_accurate_maths<double>();
}

}  // namespace
}  // namespace spotweld::testing

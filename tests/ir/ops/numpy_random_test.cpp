// The expected values come from numpy.random.RandomState in NumPy 2.4.

#include "ir/ops/similarity/signing/numpy_random.h"

#include <bit>
#include <cmath>

#include <gtest/gtest.h>

#include <spotweld/error.h>

namespace spotweld::ir::ops {
namespace {

TEST(NumpyRandom, UniformMatchesNumpy) {
  NumpyRandom random(1);
  EXPECT_EQ(random.uniform(), 0x1.ab07d0ffa3c06p-2);
  EXPECT_EQ(random.uniform(), 0x1.70ce5f3baf051p-1);
  EXPECT_EQ(random.uniform(), 0x1.dfb906661c000p-14);
}

TEST(NumpyRandom, GammaMatchesNumpy) {
  NumpyRandom random(1);
  EXPECT_EQ(random.gamma(2), 0x1.3108788db3270p+2);
  EXPECT_EQ(random.gamma(2), 0x1.fd7a33bab4e4dp-1);
  EXPECT_EQ(random.gamma(2), 0x1.12d4e989e0c74p+0);
}

TEST(NumpyRandom, SpareGaussianOutlivesAUniformDraw) {
  NumpyRandom random(0xFFFFFFFF);
  EXPECT_EQ(random.gamma(1.5), 0x1.021d57d6d5d25p+1);
  EXPECT_EQ(random.uniform(), 0x1.f06314e047dc9p-1);
  EXPECT_EQ(random.gamma(1.5), 0x1.064d3af946e5ap+1);
  EXPECT_EQ(random.uniform(), 0x1.2b3f78b30728cp-3);
}

std::uint64_t digest_of_mixed_draws(double shape) {
  NumpyRandom random(7);
  std::uint64_t digest = 0;
  for (int draw = 0; draw < 100'000; ++draw) {
    digest =
        digest * 31 + std::bit_cast<std::uint64_t>(draw % 3 == 0 ? random.uniform() : random.gamma(shape));
  }
  return digest;
}

TEST(NumpyRandom, LongStreamsMatchThroughEveryKindOfRejection) {
  EXPECT_EQ(digest_of_mixed_draws(1.01), 0xd6188ba1494d4668U);
  EXPECT_EQ(digest_of_mixed_draws(2), 0x829677a08e5829bdU);
  EXPECT_EQ(digest_of_mixed_draws(100), 0x3b46eff185b74414U);
}

TEST(NumpyRandom, RefusesShapesThatNumpyDrawsAnotherWay) {
  NumpyRandom random(1);
  for (const double shape : {1.0, 0.5, -2.0, std::nan(""), HUGE_VAL})
    EXPECT_THROW(random.gamma(shape), Error);
}

}  // namespace
}  // namespace spotweld::ir::ops

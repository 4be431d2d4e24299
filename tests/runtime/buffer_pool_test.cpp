#include "runtime/memory/buffer_pool.h"

#include <gtest/gtest.h>

namespace spotweld::runtime {
namespace {

constexpr std::int64_t kMegabyte = 1 << 20;

TEST(BufferPool, ReusesWhileItIsOpenAndKeepsNothingAfter) {
  BufferPool pool(0);
  pool.open();
  const BufferPool::Buffer first = pool.take(8 * kMegabyte);
  pool.give_back(first);
  const BufferPool::Buffer small = pool.take(kMegabyte);
  const BufferPool::Buffer second = pool.take(8 * kMegabyte - 100);
  EXPECT_NE(small.address, first.address);
  EXPECT_EQ(second.address, first.address);
  pool.give_back(small);
  pool.close();
  pool.give_back(second);
  EXPECT_EQ(pool.kept_bytes(), 0);
}

TEST(BufferPool, FreesWhatWouldRaiseThePeakOrPassTheLimit) {
  for (const auto& [limit, size] :
       {std::pair(std::int64_t{0}, 100 * kMegabyte), {5 * kMegabyte, 2 * kMegabyte}}) {
    BufferPool pool(limit);
    pool.open();
    pool.give_back(pool.take(size));
    EXPECT_EQ(pool.kept_bytes(), size);
    const BufferPool::Buffer larger = pool.take(2 * size);
    EXPECT_EQ(pool.kept_bytes(), 0);
    pool.give_back(larger);
    pool.close();
  }
}

}  // namespace
}  // namespace spotweld::runtime

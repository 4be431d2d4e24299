#include "runtime/memory/buffer_pool.h"

#include <chrono>

#include <gtest/gtest.h>

namespace spotweld::runtime {
namespace {

constexpr std::int64_t kMegabyte = 1 << 20;

TEST(BufferPool, ReusesWhileItIsOpenAndKeepsNothingOnceRetired) {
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
  pool.retire();
  pool.give_back(second);
  EXPECT_EQ(pool.kept_bytes(), 0);
}

TEST(BufferPool, KeepsBuffersBetweenRunsForAWhile) {
  BufferPool pool(0);
  pool.open();
  const Buffer result = pool.take(8 * kMegabyte);
  pool.give_back(pool.take(kMegabyte));
  pool.close();
  EXPECT_EQ(pool.kept_bytes(), kMegabyte);
  pool.give_back(result);
  EXPECT_EQ(pool.kept_bytes(), 9 * kMegabyte);

  pool.open();
  const Buffer scratch = pool.take(kMegabyte);
  const Buffer again = pool.take(8 * kMegabyte);
  EXPECT_EQ(again.address, result.address);
  pool.give_back(scratch);
  pool.give_back(again);
  pool.close();
  pool.rest(KeptBuffers::Clock::now() + std::chrono::seconds(2));
  EXPECT_EQ(pool.kept_bytes(), 9 * kMegabyte);
  pool.rest(KeptBuffers::Clock::now() + std::chrono::minutes(1));
  EXPECT_EQ(pool.kept_bytes(), 0);
}

TEST(BufferPool, KeepsFewSmallBuffersBetweenRuns) {
  BufferPool pool(0);
  pool.open();
  std::vector<Buffer> buffers(100);
  for (Buffer& buffer : buffers) buffer = pool.take(kMegabyte);
  for (const Buffer& buffer : buffers) pool.give_back(buffer);
  pool.close();
  EXPECT_EQ(pool.kept_bytes(), 64 * kMegabyte);
}

TEST(BufferPool, KeepsAnEighthOfTheLimitBetweenRuns) {
  BufferPool pool(80 * kMegabyte);
  pool.open();
  for (const Buffer& buffer : {pool.take(4 * kMegabyte), pool.take(4 * kMegabyte), pool.take(4 * kMegabyte)})
    pool.give_back(buffer);
  EXPECT_EQ(pool.kept_bytes(), 12 * kMegabyte);
  pool.close();
  EXPECT_EQ(pool.kept_bytes(), 8 * kMegabyte);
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

#include <cstdlib>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

constexpr std::int64_t kEntries = (std::int64_t{1} << 31) + 12'345;
constexpr std::int64_t kHugeRows = 1009;

TEST(HugeMatrix, HasMoreEntriesThanInt32Counts) {
  if (std::getenv("SPOTWELD_TEST_HUGE") == nullptr)
    GTEST_SKIP() << "it needs 20 GB; set SPOTWELD_TEST_HUGE to run it";
  // Entry i goes to row i % kRows, so that each has to move.
  const auto entries =
      map(iota(kEntries), [](auto i) { return tuple(i % kHugeRows, i / kHugeRows, cast<std::int8_t>(i)); });
  const Context context({.memory_limit = 9 * kEntries + (64 << 20)});
  const Csr<std::int8_t> matrix =
      context.evaluate(scatter_csr(entries, {kHugeRows, kEntries / kHugeRows + 1}));
  ASSERT_EQ(matrix.indptr.kind(), ScalarKind::i64);
  ASSERT_EQ(matrix.indices.kind(), ScalarKind::i64);

  const auto* indptr = static_cast<const std::int64_t*>(matrix.indptr.value().data());
  const auto* indices = static_cast<const std::int64_t*>(matrix.indices.value().data());
  const std::int8_t* data = matrix.data.data();
  std::int64_t position = 0;
  for (std::int64_t row = 0; row < kHugeRows; ++row) {
    ASSERT_EQ(indptr[row], position) << "row " << row;
    for (std::int64_t i = row, column = 0; i < kEntries; i += kHugeRows, ++column, ++position) {
      if (indices[position] != column || data[position] != static_cast<std::int8_t>(i))
        FAIL() << "entry " << i;
    }
  }
  EXPECT_EQ(indptr[kHugeRows], kEntries);
  EXPECT_EQ(matrix.indices.value().size(), kEntries);
}

}  // namespace
}  // namespace spotweld::testing

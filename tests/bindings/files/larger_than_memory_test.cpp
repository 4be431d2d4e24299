// Whole jobs on stored arrays, in a context whose memory holds a quarter of them.

#include <filesystem>

#include <spotweld/anndata.h>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

constexpr std::int64_t kRows = 16'000;
constexpr std::int64_t kColumns = 1'000;
constexpr std::int64_t kCells = kRows * kColumns;

class LargerThanMemory : public ::testing::Test {
 protected:
  /// Two cells in three are not zero.
  static auto cells() { return cast<double>(iota(kCells) % 3); }

  [[nodiscard]] ZarrArray create(const char* name, std::int64_t chunk_rows,
                                 std::int64_t chunk_columns) const {
    return create_zarr(folder_.path() / name, {.shape = {kRows, kColumns},
                                               .chunks = {chunk_rows, chunk_columns},
                                               .compressor = ZarrCompressor::blosc});
  }

  TemporaryFolder folder_;
  Context context_ = Context({.threads = 2, .memory_limit = 2 * kCells});
};

TEST_F(LargerThanMemory, AnArrayIsTransformedIntoOneWithOtherChunks) {
  const ZarrArray first = create("first", 70, 300);
  const ZarrArray second = create("second", 100, 128);
  first.write({}, cells(), context_);
  second.write({}, first.read<double>() * 2, context_);
  EXPECT_TRUE(context_.evaluate(all(second.read<double>() == cells() * 2)));
  EXPECT_THAT([&] { context_.evaluate(second.read()); },
              fails_with(ErrorCode::out_of_memory, "memory limit"));
}

TEST_F(LargerThanMemory, ChunksAsTallAsTheArrayAreReducedOneByOne) {
  const ZarrArray tall = create("tall", kRows, 10);
  tall.write({}, cells());
  EXPECT_EQ(context_.evaluate(sum(tall.read<double>())), kCells - 1);
}

TEST_F(LargerThanMemory, ADenseArrayBecomesAStoredMatrixWhoseRowsAreTaken) {
  const ZarrArray dense = create("dense", 50, 250);
  dense.write({}, cells(), context_);
  const std::filesystem::path path = folder_.path() / "X";
  write_csr(path, from_dense(dense.read<double>(), {kRows, kColumns}), {.compressor = ZarrCompressor::blosc},
            context_);
  const auto matrix = open_csr<double>(open_zarr_group(path));
  EXPECT_EQ(context_.evaluate(sum(column_sums(matrix))), kCells - 1);
  EXPECT_NEAR(context_.evaluate(sum(row_sums(normalize_rows(matrix)))), kRows, 1e-6);

  // No wanted row lies in this chunk.
  folder_.write("X/data/c/20", "damaged");
  const auto taken = take_rows(matrix, array<int>({kRows - 1, 0, 1}));
  EXPECT_THAT(context_.evaluate(row_sums(taken)), ::testing::ElementsAre(999, 999, 1000));
  EXPECT_THAT(context_.evaluate(row_sums(slice_rows(matrix, 1, 3))), ::testing::ElementsAre(1000, 1001));
  const WeightedMinHash hasher(kColumns, 4, 1);
  EXPECT_EQ(context_.evaluate(hasher(matrix, 1, 3)), context_.evaluate(hasher(slice_rows(matrix, 1, 3))));
  EXPECT_THAT([&] { context_.evaluate(row_sums(matrix)); },
              fails_with(ErrorCode::io, "data/c/20: another program has changed it"));
  EXPECT_THAT([&] { context_.evaluate(row_sums(open_csr(open_zarr_group(path)))); },
              fails_with(ErrorCode::invalid_value, "data/c/20"));
}

TEST_F(LargerThanMemory, AMatrixBecomesADenseArray) {
  const auto matrix =
      csr(iota(kRows + 1), iota(kRows) % kColumns, cast<double>(iota(kRows)), {kRows, kColumns});
  write_csr(folder_.path() / "X", matrix);
  for (const auto& from : {matrix, open_csr<double>(open_zarr_group(folder_.path() / "X"))}) {
    const ZarrArray dense = create("dense", 100, kColumns);
    dense.write({}, to_dense(from), context_);
    EXPECT_EQ(context_.evaluate(sum(dense.read<double>())), kRows * (kRows - 1) / 2);
    EXPECT_THAT(context_.evaluate(dense.read<double>({-1, -1})), ::testing::ElementsAre(kRows - 1));
    std::filesystem::remove_all(dense.path());
  }
}

}  // namespace
}  // namespace spotweld::testing

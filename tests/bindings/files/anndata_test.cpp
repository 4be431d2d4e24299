#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/anndata.h>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum ErrorCode;

/// [[1, 0, 2], [0, 0, 0], [0, 3, 0]]
Lazy<Csr<float>> small_matrix() {
  return csr(array<std::int32_t>({0, 2, 2, 3}), array<std::int64_t>({0, 2, 1}), array<float>({1, 2, 3}),
             {3, 3});
}

std::vector<std::int64_t> positions(const Context& context, const Indices& indices) {
  const auto wide = context.evaluate(Array<std::int64_t>(cast(ScalarKind::i64, lazy(indices))));
  return {wide.begin(), wide.end()};
}

SPOTWELD_ON_EVERY_BACKEND(WholeAnnData);

TEST_P(WholeAnnData, IsWrittenOpenedSelectedAndConcatenated) {
  const TemporaryFolder folder;
  const auto names = [](const std::vector<std::string>& texts) { return own(texts); };
  const AnnData made =
      AnnData({3, 3})
          .replace("X", small_matrix())
          .replace("var_names", names({"a", "b", "c"}))
          .replace("obs", "kind", AnnElement::categorical(array<int>({1, -1, 0}), names({"T", "B"})))
          .replace("obsm", "pca", AnyTensor(array<double>({1, 2, 3, 4, 5, 6}), {3, 2}));
  for (const char* name : {"cells.h5ad", "cells.zarr"}) {
    write_anndata(folder.path() / name, made, {}, context());
    const AnnData cells = open_anndata(folder.path() / name, {}, context());
    const AnnData kept = cells.select(row_sums(cells.X().matrix()) > 0, names({"c", "b"}), context());
    EXPECT_EQ(kept.shape(), Shape(2, 2));
    EXPECT_THAT(run(Array<float>(to_dense(kept.X().matrix()))), ElementsAre(2, 0, 0, 3));
    EXPECT_THAT(run(kept.obs()["kind"].codes()), ElementsAre(1, 0));
    EXPECT_THAT(run(Array<double>(kept.obsm()["pca"].values())), ElementsAre(1, 2, 5, 6));

    const AnnData both =
        concat_anndata({kept, cells.select(Slice{0, 1})}, {.join = AnnJoin::outer}, context());
    EXPECT_THAT(run(both.var_names()), ElementsAre("a", "b", "c"));
    EXPECT_THAT(run(Array<float>(to_dense(both.X().matrix()))), ElementsAre(0, 0, 2, 0, 3, 0, 1, 0, 2));
    EXPECT_THAT([&] { (void)cells.select({}, names({"d"})); },
                fails_with(missing_key, "no gene is called 'd'"));
    EXPECT_THAT([&] { (void)cells.X().tensor(); }, fails_with(type_mismatch, "not a dense array"));
  }
}

SPOTWELD_ON_EVERY_BACKEND(StoredCsr);

TEST_P(StoredCsr, IsWrittenInBlocksOfRowsAndReadLazily) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "X";
  CsrWriter writer(path, 3, ScalarKind::f32, {.chunk_length = 2}, context());
  writer.append(small_matrix());
  writer.append(scatter_csr(array<int>({1}), array<int>({2}), array<float>({4}), {2, 3}));
  EXPECT_FALSE(fs::exists(path));
  writer.commit();
  EXPECT_THAT([&] { writer.commit(); }, fails_with(invalid_program, "it has been committed"));

  write_csr(path, open_csr(open_zarr_group(path)), {.format = 2, .overwrite = true}, context());
  const ZarrGroup group = open_zarr_group(path);
  EXPECT_EQ(group.format(), 2);
  EXPECT_EQ(group.array("indptr").type(), ScalarKind::i32);
  EXPECT_EQ(group.array("indices").type(), ScalarKind::i32);
  EXPECT_THAT(group.members(), ElementsAre("data", "indices", "indptr"));
  const Csr<float> matrix = run(open_csr<float>(group));
  EXPECT_EQ(matrix.shape, Shape(5, 3));
  EXPECT_THAT(positions(context(), matrix.indptr), ElementsAre(0, 2, 2, 3, 3, 4));
  EXPECT_THAT(positions(context(), matrix.indices), ElementsAre(0, 2, 1, 2));
  EXPECT_THAT(matrix.data, ElementsAre(1, 2, 3, 4));
}

TEST_P(StoredCsr, ThatIsStoredByColumnsIsConverted) {
  const TemporaryFolder folder;
  write_csr(folder.path(), csr(array<int>({0, 2, 3}), array<int>({0, 2, 0}), array<float>({1, 2, 3}), {2, 3}),
            {.format = 2}, context());
  folder.write(".zattrs", R"({"encoding-type": "csc_matrix", "shape": [3, 2]})");
  const Csr<float> matrix = run(open_csr<float>(open_zarr_group(folder.path())));
  EXPECT_EQ(matrix.shape, Shape(3, 2));
  EXPECT_THAT(positions(context(), matrix.indptr), ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(matrix.data, ElementsAre(1, 3, 2));
}

TEST_P(StoredCsr, IsCheckedWhenItIsRead) {
  const TemporaryFolder folder;
  write_csr(folder.path(), small_matrix(), {}, context());
  const ZarrGroup group = open_zarr_group(folder.path(), ZarrMode::read_write);
  group.array("indices").write({2}, 3);
  expect_error(open_csr(group), out_of_range, "row 2 has column 3");
}

TEST_P(StoredCsr, MustHaveOffsetsThatSpanItsEntries) {
  const TemporaryFolder folder;
  write_csr(folder.path(), small_matrix(), {}, context());
  const ZarrGroup group = open_zarr_group(folder.path(), ZarrMode::read_write);
  group.array("indptr").write({0}, 1);
  expect_error(open_csr(group), invalid_value, "indptr runs from 1 to 3, but must run from 0 to 3");
  fs::remove(folder.path() / "indptr/c/0");
  expect_error(row_sums(open_csr(group)), invalid_value, "indptr runs from 0 to 0");
  group.array("indptr").resize({0});
  expect_error(open_csr(group), invalid_value, "indptr is empty");
}

TEST(CsrWriter, NamesItsPathWhenAnOptionIsBad) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "X";
  EXPECT_THAT([&] { write_csr(path, small_matrix(), {.compressor = ZarrCompressor::zlib}); },
              fails_with(unsupported, "/X: the compressor 'zlib' needs format 2"));
  EXPECT_THAT([&] { write_csr(path, small_matrix(), {.level = 99}); },
              fails_with(invalid_value, "/X: the level"));
}

TEST(CsrWriter, TakesMoreRowsThanOnePartAndForgetsThoseThatFail) {
  constexpr std::int64_t kRows = 10'000;
  const TemporaryFolder folder;
  const auto diagonal = [&](std::int64_t shift) {
    return csr(iota(kRows + 1), iota(kRows) + shift, iota(kRows), {kRows, kRows});
  };
  CsrWriter writer(folder.path(), kRows, ScalarKind::i64, {.chunk_length = 300});
  writer.append(diagonal(0));
  EXPECT_THAT([&] { writer.append(diagonal(1)); }, fails_with(out_of_range, "has column 10000"));
  EXPECT_THAT([&] { writer.append(small_matrix()); }, fails_with(type_mismatch, "these values are f32"));
  EXPECT_THAT([&] { writer.append(csr(iota(2), iota(1), iota(1), {1, 5})); },
              fails_with(invalid_value, "these rows have 5 columns, but the matrix has 10000"));
  EXPECT_THAT([&] { writer.append(iota(3)); }, fails_with(type_mismatch, "must be a matrix"));
  writer.append(diagonal(0));
  writer.commit();
  const ZarrGroup group = open_zarr_group(folder.path());
  EXPECT_EQ(evaluate(sum(
                abs(cast<std::int64_t>(group.array("indptr").read<std::int32_t>()) - iota(2 * kRows + 1)))),
            0);
  EXPECT_EQ(evaluate(sum(abs(group.array("data").read<std::int64_t>() - iota(2 * kRows) % kRows))), 0);
}

TEST(CsrWriter, ReadsAStreamOnce) {
  const TemporaryFolder folder;
  const auto streamed = [] {
    const auto next = [calls = 0]() mutable {
      return ++calls > 1 ? std::nullopt : std::optional(zip(iota(2), iota(2), array<float>({5, 6})));
    };
    return spotweld::accumulate(iota(2), iota(3), next);
  };
  write_csr(folder.path() / "X", streamed());
  EXPECT_THAT(evaluate(open_csr<float>(open_zarr_group(folder.path() / "X"))).data, ElementsAre(5, 6));
  const ZarrArray sums = create_zarr(folder.path() / "sums", {.shape = {0}, .chunks = {9}});
  sums.append(cast(ScalarKind::f64, row_sums(streamed())));
  EXPECT_THAT(evaluate(sums.read<double>()), ElementsAre(5, 6));
}

TEST(CsrWriter, CopiesAMatrixThatIsLargerThanTheMemoryLimit) {
  constexpr std::int64_t kRows = 100'000;
  constexpr std::int64_t kEntries = 20 * kRows;
  const TemporaryFolder folder;
  const CsrWriterOptions options = {
      .compressor = ZarrCompressor::none, .chunk_length = 20'000, .overwrite = true};
  write_csr(folder.path(), csr(iota(kRows + 1) * 20, iota(kEntries) % 20, iota(kEntries), {kRows, 20}),
            options);
  const Context limited({.threads = 2, .memory_limit = 7 * kEntries});
  write_csr(folder.path(), open_csr(open_zarr_group(folder.path())), options, limited);
  EXPECT_EQ(limited.evaluate(sum(row_sums(open_csr<std::int64_t>(open_zarr_group(folder.path()))))),
            kEntries * (kEntries - 1) / 2);
}

TEST(CsrWriter, MayWriteNoRowsAndWideIndices) {
  constexpr std::int64_t kColumns = std::int64_t{1} << 40;
  const TemporaryFolder folder;
  CsrWriter(folder.path(), kColumns, ScalarKind::boolean).commit();
  const ZarrGroup group = open_zarr_group(folder.path());
  EXPECT_EQ(group.array("indptr").type(), ScalarKind::i64);
  EXPECT_EQ(group.array("indices").type(), ScalarKind::i64);
  const Csr<bool> matrix = evaluate(open_csr<bool>(group));
  EXPECT_EQ(matrix.shape, Shape(0, kColumns));
  EXPECT_THAT(matrix.data, IsEmpty());
}

TEST(CsrWriter, LeavesNothingIfItFailsOrIsNotCommitted) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "X";
  CsrWriter(path, 3, ScalarKind::f32).append(small_matrix());
  EXPECT_THAT([&] { write_csr(path, csr(iota(2), iota(1) + 7, iota(1), {1, 5})); },
              fails_with(out_of_range, "has column 7"));
  EXPECT_THAT([&] { write_csr(path, small_matrix(), {.chunk_length = 0}); },
              fails_with(invalid_value, "below 1"));
  EXPECT_THAT([&] { write_csr(path, small_matrix(), {.level = 99}); },
              fails_with(invalid_value, "the level is 99"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(AnnData, AGroupThatIsNoMatrixIsRefused) {
  const TemporaryFolder folder;
  const ZarrGroup group =
      create_zarr_group(folder.path(), {.attributes = R"({"encoding-type": "dataframe"})"});
  EXPECT_THAT([&] { open_csr(group); },
              fails_with(invalid_value, "the attribute encoding-type is '\"dataframe\"'"));
}

TEST(AnnData, NamesMayBeNullableStrings) {
  const TemporaryFolder folder;
  const ZarrGroup store = create_zarr_group(folder.path(), {.format = 2});
  store.create_group("obs", {.attributes = R"({"_index": "cell"})"}).create_group("cell");
  folder.write("obs/cell/values/.zarray", R"({"shape": [1], "chunks": [1], "dtype": "|O", "compressor": null,
    "fill_value": "AAAC-1", "filters": [{"id": "vlen-utf8"}], "order": "C", "zarr_format": 2})");
  EXPECT_THAT(evaluate(obs_names(store)), ElementsAre("AAAC-1"));
}

TEST(AnnData, ACategoricalIndexMustNameEveryRow) {
  const TemporaryFolder folder;
  const ZarrGroup store = create_zarr_group(folder.path(), {.format = 2});
  const ZarrGroup index =
      store.create_group("obs", {.attributes = R"({"_index": "cell"})"}).create_group("cell");
  folder.write("obs/cell/categories/.zarray",
               R"({"shape": [1], "chunks": [1], "dtype": "|O", "compressor": null,
    "fill_value": "AAAC-1", "filters": [{"id": "vlen-utf8"}], "order": "C", "zarr_format": 2})");
  const ZarrArray codes = index.create_array("codes", {.shape = {2}, .chunks = {2}, .kind = ScalarKind::i8});
  EXPECT_THAT(evaluate(obs_names(store)), ElementsAre("AAAC-1", "AAAC-1"));
  codes.write({1}, -1);
  EXPECT_THAT([&] { evaluate(obs_names(store)); },
              fails_with(out_of_range, "obs_names: position 1 of the index has the code -1"));
}

TEST(AnnData, AnOlderStoreHasItsNamesInAField) {
  const auto data = shared_data();
  if (!data) GTEST_SKIP() << "there is no test data; set SPOTWELD_TEST_DATA";
  const ZarrGroup store = open_zarr_group(*data / "zarr_v2");
  const auto [cells, genes] = evaluate(obs_names(store), var_names(store));
  EXPECT_EQ(cells.size(), 10'000);
  EXPECT_EQ(genes.size(), 1'000);
  EXPECT_EQ(cells[9'999], "AAACGGGCACCGAAAG-2");
  EXPECT_EQ(genes[0], "Xkr4");
}

}  // namespace
}  // namespace spotweld::testing

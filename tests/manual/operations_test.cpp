#include <cmath>
#include <iostream>
#include <utility>

#include "tests/manual/page.h"
#include "tests/support/documents.h"
#include "tests/support/matrices.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;
using Chunk = std::tuple<Numbers, Numbers, std::vector<float>>;

class OperationsPage : public Page {
 protected:
  /// The matrix [[0, 3], [1, 0]], with each row's columns out of order.
  static auto unsorted() {
    return csr(array<int>({0, 2, 3}), array<int>({1, 0, 0}), array<float>({3, 0, 1}), {2, 2});
  }
};

TEST_F(OperationsPage, Readme) {
  const Numbers cell_ids = {7, 5}, gene_ids = {1, 2}, entry_cells = {5, 6, 7}, entry_genes = {1, 1, 2};
  const std::vector<double> counts = {1, 2, 3};
#include "snippets/README-1.inc"
  EXPECT_THAT(csr.indices, ElementsAre(1, 0));
  EXPECT_EQ(signatures.k(0, 0), 1U);
}

TEST_F(OperationsPage, Reindex) {
#include "snippets/reindex-1.inc"
#include "snippets/reindex-2.inc"
  EXPECT_THAT(positions, ElementsAre(2, -1, 0));
  EXPECT_THAT(evaluate(columns), ElementsAre(2, -1, 0));
}

TEST_F(OperationsPage, Tables) {
  const auto table = [](const std::string& rows) { return compile(rows).apply({})[0]; };
  const AnyLazy sales =
      table("[{item: 1, price: 2.5, day: 2}, {item: 2, price: 9.0, day: 1}, {item: 1, price: 4.0, day: 1}]");
  const AnyLazy items = table(R"([{item: 1, name: str("tea")}])");
#include "snippets/tables-1.inc"
  EXPECT_THAT(evaluate(Array<std::optional<std::string>>(best.field("name"))),
              ElementsAre(std::nullopt, "tea"));
  EXPECT_THAT(evaluate(Array<double>(best.field("total"))), ElementsAre(9, 6.5));
  EXPECT_THAT(evaluate(Array<std::int64_t>(places)), ElementsAre(2, 1, 1));
}

TEST_F(OperationsPage, AccumulateFromAStream) {
  const Numbers cells = {7, 5}, genes = {1, 2};
  struct {
    std::optional<Chunk> next_chunk() { return std::exchange(only, std::nullopt); }
    std::optional<Chunk> only = Chunk{{5, 6, 7}, {1, 1, 2}, {1, 2, 3}};
  } query;
#include "snippets/accumulate-1.inc"
  expect_matrix<float>(csr, {0, 1, 2}, {1, 0}, {3, 1});
  EXPECT_THAT(totals, ElementsAre(3, 1));
}

TEST_F(OperationsPage, AccumulateFromAFile) {
  folder_.write("matrix.mtx.gz",
                gzipped("%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 5\n2 3 6\n"));
  const Numbers rows = {1};
#include "snippets/accumulate-2.inc"
  EXPECT_THAT(evaluate(matrix).indices, ElementsAre(2));
}

TEST_F(OperationsPage, AccumulateByCalls) {
  const Numbers cells = {7, 5}, genes = {1, 2}, row_ids = {5, 7}, column_ids = {1, 2};
  const std::vector<float> values = {1, 3};
#include "snippets/accumulate-3.inc"
  expect_matrix<float>(csr, {0, 1, 2}, {1, 0}, {3, 1});
}

TEST_F(OperationsPage, SparseInMemory) {
  const std::vector<int> indptr = {0, 1, 2}, indices = {1, 0}, wanted = {1};
  const std::vector<float> data = {3, 1};
  const int cell_count = 2, gene_count = 2;
#include "snippets/sparse-1.inc"
  EXPECT_EQ(signatures.rows(), 1);
  EXPECT_EQ(signatures.k(0, 0), 0U);
}

TEST_F(OperationsPage, SparseInMaps) {
  const auto save = [](const char* path, const std::vector<int>& values) {
    write_npy(path, {ScalarKind::i32, {std::ssize(values)}, {values.data(), [](const void*) {}}});
  };
  save("indptr.npy", {0, 1, 2});
  save("indices.npy", {1, 0});
  save("data.npy", {3, 1});
  const Shape shape(2, 2);
  const Numbers rows = {1, 0};
#include "snippets/sparse-2.inc"
  EXPECT_THAT(batch.data.as<Vec<int>>(), ElementsAre(1, 3));
}

TEST_F(OperationsPage, Minhash) {
  const std::vector<int> offsets = {0, 2, 3, 5};
  const std::vector<std::uint32_t> hashes = {1, 2, 9, 2, 1};
#include "snippets/minhash-1.inc"
#include "snippets/minhash-2.inc"
  EXPECT_THAT(groups, ElementsAre(0, 1, 0));
  EXPECT_EQ(evaluate(stored), evaluate(signatures));
}

TEST_F(OperationsPage, Dedup) {
  folder_.write("crawl.jsonl.zst", "{\"text\": \"One text\"}\n{\"text\": \"one  TEXT\"}\n");
  ::testing::internal::CaptureStdout();
#include "snippets/dedup-1.inc"
  EXPECT_THAT(::testing::internal::GetCapturedStdout(), HasSubstr("crawl.jsonl.zst\" 1\n"));
  EXPECT_EQ(file_contents("clean/crawl.jsonl.zst"), "{\"text\": \"One text\"}\n");

  const std::vector<std::string> texts = {"One text", "Another", "one  TEXT"};
#include "snippets/dedup-2.inc"
  EXPECT_THAT(groups, ElementsAre(0, 1, 0));
}

TEST_F(OperationsPage, Datasets) {
  const auto documents = nested<std::int32_t>({{1, 2, 3, 4}, {5, 6, 7}});
  const auto ranges = spans({{{1, 3}}, {{0, 2}}});
  const Numbers order = {1, 0};
#include "snippets/ranges-3.inc"
// The page reads a dataset before it shows how to write one.
#include "snippets/ranges-1.inc"
  EXPECT_THAT(std::span(tokens.data(), 8), ElementsAre(5, 6, 7, 1, 2, 3, 4, 0));
  EXPECT_EQ(std::ranges::count(mask, true), 3);
  EXPECT_THAT(boundaries[0], ElementsAre(0, 3, 7));
}

TEST_F(OperationsPage, Packing) {
  const auto documents = spans({{{1, 3}}, {{0, 2}}});
  const auto sizes = array<std::int64_t>({4, 3});
#include "snippets/ranges-2.inc"
  EXPECT_THAT(spans_of(evaluate(samples)), ElementsAre(Spans{{1, 3}, {4, 6}}));
  EXPECT_THAT(evaluate(mask), ElementsAre(1, 0, 0, 1, 0, 0, 1, 0, 0));
}

TEST_F(OperationsPage, ChunkedArrays) {
  create_zarr("cells.zarr/X", {.shape = {1, 2}, .chunks = {1, 1}, .kind = ScalarKind::f32})
      .write({}, array<float>({0, 3}));
#include "snippets/chunked-arrays-1.inc"
  EXPECT_EQ(total, 3);
  EXPECT_THAT(evaluate(logs.read<float>()), ElementsAre(0, FloatEq(std::log(4.0F))));
}

TEST_F(OperationsPage, WholeAnnData) {
  write_anndata("pbmc.h5ad", AnnData({2, 2}).replace("X", from_dense(array<float>({1, 3, 0, 2}), {2, 2})));
#include "snippets/anndata-1.inc"
  EXPECT_THAT(evaluate(Array<float>(to_dense(open_anndata("kept.zarr").X().matrix()))),
              ElementsAre(2500, 7500));
}

TEST_F(OperationsPage, CellLoader) {
  const std::string path = "cells.zarr";
  const AnnElement types =
      AnnElement::categorical(AnyLazy(array<std::int32_t>({1, 0})), AnyLazy(array<std::int64_t>({7, 8})));
  write_anndata(path, AnnData({2, 2}).replace("X", AnyLazy(unsorted())).replace("obs", "cell_type", types));
  std::vector<std::int64_t> entries_by_code(2);
  const auto train = [&](const Csr<float>& cells, const Vec<std::int32_t>& codes) {
    for (std::size_t i = 0; i < codes.size(); ++i)
      entries_by_code[codes[i]] += cells.indptr[i + 1] - cells.indptr[i];
  };
#include "snippets/cell-loader-1.inc"
  EXPECT_THAT(entries_by_code, ElementsAre(1, 2));
  EXPECT_EQ(loader.state().epoch, 1);
}

TEST_F(OperationsPage, AnnData) {
  const ZarrGroup store = create_zarr_group("cells.zarr", {.format = 2});
  write_csr("cells.zarr/X", unsorted());
  for (const std::string axis : {"obs", "var"}) {
    store.create_group(axis, {.attributes = R"({"_index": "names"})"});
    folder_.write("cells.zarr/" + axis + "/names/.zarray", R"({"zarr_format": 2, "shape": [2], "chunks": [2],
        "dtype": "<U1", "compressor": null, "filters": null, "fill_value": "", "order": "C"})");
    folder_.write("cells.zarr/" + axis + "/names/0", std::string{axis[0], 0, 0, 0, axis[1], 0, 0, 0});
  }
#include "snippets/chunked-arrays-2.inc"
  EXPECT_THAT(barcodes, ElementsAre("o", "b"));
  EXPECT_THAT(genes, ElementsAre("v", "a"));
  expect_matrix<float>(evaluate(open_csr<float>(open_zarr_group("sorted.zarr"))), {0, 2, 3}, {0, 1, 0},
                       {0, 3, 1});
}

}  // namespace
}  // namespace spotweld::testing

#include "runtime/jobs/anndata/tenx.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "ir/ops/basic/operation.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/scatter_csr.h"
#include "runtime/graph/aliasing.h"
#include "runtime/graph/inputs.h"
#include "runtime/io/files/stamped_file.h"
#include "runtime/io/matrices/tenx_folder.h"
#include "runtime/jobs/anndata/decoding.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/system/file_error.h"
#include "runtime/system/fork.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
namespace ops = ir::ops;

Element tenx_root(Element matrix, Element barcodes, Element symbols, std::vector<Member> columns) {
  return Element::mapping({{"obs", Element::table(kUnnamedIndex, std::move(barcodes), {})},
                           {"var", Element::table(kUnnamedIndex, std::move(symbols), std::move(columns))},
                           {"X", std::move(matrix)}});
}

std::unique_ptr<StoredNode> matrix_group(const StoredNode& file, const std::optional<std::string>& sample) {
  std::vector<std::string> names;
  for (const std::string& name : file.members()) {
    if (file.find(name + "/barcodes") != nullptr && file.find(name + "/indptr") != nullptr)
      names.push_back(name);
  }
  if (names.empty()) {
    io::fail(file.name(),
             "this HDF5 file is neither an .h5ad, which has obs and var, nor a matrix from 10x Genomics",
             ErrorCode::unsupported);
  }
  if (sample ? std::ranges::count(names, *sample) == 0 : names.size() > 1) {
    io::fail(file.name(),
             fmt::format("the file has {}{}\n  hint: name one as the sample",
                         sample ? "no " + io::excerpt(*sample) + ", but only " : "several genomes: ",
                         fmt::join(names, ", ")));
  }
  return file.find(sample.value_or(names.front()));
}

Element labels_of(const StoredNode& group, const std::string& name, std::int64_t count, const char* noun) {
  const std::unique_ptr<StoredNode> node = member_of(group, name);
  Element labels = decode_vector(*node);
  if (labels.shape[0] != count)
    io::fail(node->name(),
             fmt::format("it has {} elements, but the matrix has {} {}", labels.shape[0], count, noun));
  return labels;
}

// Text cannot be read in part, so it is parsed once, when it is first needed, and then held.
class MatrixMarketInput final : public ir::DeferredInput {
 public:
  explicit MatrixMarketInput(const std::filesystem::path& path)
      : path_(std::filesystem::absolute(path)), file_(path), outline_(open().start) {}

  [[nodiscard]] const CooMatrix& outline() const { return outline_; }
  [[nodiscard]] Type type() const { return rows_of(outline_).type(); }
  [[nodiscard]] std::optional<ir::Exprs> operands() const override { return ir::Exprs(); }

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const override {
    if (const std::scoped_lock lock(mutex_); rows_) return *rows_;
    file_.check_in_place();
    const CooMatrix entries = open().finish(evaluator.run);
    file_.check_in_place();
    const ir::Value rows = evaluator.view(ir::input(evaluator.evaluate(rows_of(entries)), type()));
    const std::scoped_lock lock(mutex_);
    return *(rows_ = runtime::as_input(rows, type()));
  }

 private:
  [[nodiscard]] io::OpenMatrix open() const {
    return io::open_matrix_market(std::make_unique<io::InputFile>(path_));
  }

  // The file has a row for each gene.
  static Expr rows_of(const CooMatrix& entries) {
    const auto column = [](const DenseArray& array) {
      return ir::input(ir::Vector(runtime::view_of(array)), Type::vector(array.kind));
    };
    const ops::MatrixShape shape = ops::MatrixShape::checked(
        "open_anndata", ops::number_input(entries.column_count), ops::number_input(entries.row_count));
    const Expr cells = ir::zip({column(entries.columns), column(entries.rows), column(entries.values)});
    return ops::rows_of("open_anndata", ops::sum_duplicates(ops::scatter_csr(cells, shape)));
  }

  std::filesystem::path path_;
  io::StampedFile file_;
  CooMatrix outline_;
  mutable runtime::Mutex mutex_;
  mutable std::optional<ir::Value> rows_;
};

// As anndata's `make_index_unique`: a repeat of "A" is "A-1", and the next "A-2".
std::vector<std::string> made_unique(std::vector<std::string> names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> repeats;
  for (std::string& name : names) {
    const auto [entry, is_first] = repeats.try_emplace(name, 0);
    if (is_first) continue;
    do name = fmt::format("{}-{}", entry->first, ++entry->second);
    while (!taken.insert(name).second);
  }
  return names;
}

}  // namespace

Element decode_10x(const StoredNode& file, const std::optional<std::string>& sample,
                   runtime::Engine& engine) {
  const std::unique_ptr<StoredNode> group = matrix_group(file, sample);
  const std::unique_ptr<StoredNode> shape_node = member_of(*group, "shape");
  const Element extents = decode_vector(*shape_node);
  if (extents.shape[0] != 2 || !extents.item_type().is_scalar() || !is_integer(extents.item_type().scalar()))
    io::fail(shape_node->name(), "it must be two integers");
  const auto extent = [&](std::int64_t axis) {
    return engine.evaluate(ir::cast(ScalarKind::i64, ir::lookup(blocks_graph(extents), ir::integer(axis))))
        .integer();
  };
  const std::int64_t genes = extent(0);
  const std::int64_t cells = extent(1);

  const std::unique_ptr<StoredNode> features = group->find("features");
  const auto of_genes = [&](const std::string& name) {
    return labels_of(features ? *features : *group, name, genes, "genes");
  };
  std::vector<Member> columns = {{kGeneIds, of_genes(features ? "id" : "genes")}};
  if (features != nullptr) {
    columns.push_back({"feature_types", of_genes("feature_type")});
    for (const std::string& name : features->members()) {
      if (name != "id" && name != "name" && name != "feature_type" && name != "_all_tag_keys" &&
          !member_of(*features, name)->is_group())
        columns.push_back({name, of_genes(name)});
    }
  }
  Element barcodes = labels_of(*group, "barcodes", cells, "cells");
  return tenx_root(decode_sparse(*group, {cells, genes}, false), std::move(barcodes),
                   of_genes(features ? "name" : "gene_names"), std::move(columns));
}

Element open_10x_text(const std::filesystem::path& path, const std::optional<std::string>& sample) {
  const io::TenxFiles files = io::find_10x_files(path, sample);
  const auto input = std::make_shared<const MatrixMarketInput>(files.matrix);
  const std::int64_t genes = input->outline().row_count;
  const std::int64_t cells = input->outline().column_count;
  const Expr rows = ir::input(std::shared_ptr<const ir::DeferredInput>(input), input->type());
  Element matrix =
      Element::of(ir::tuple({rows, ops::number_input(genes), ir::literal(true)}), {cells, genes});
  matrix.blocks.front().is_stored = true;

  const std::vector<std::vector<std::string>> features = io::read_10x_features(files.features, genes);
  std::vector<Member> columns = {{kGeneIds, strings_element(features[0])}};
  if (features.size() > 2) columns.push_back({"feature_types", strings_element(features[2])});
  return tenx_root(std::move(matrix), strings_element(io::read_10x_ids(files.barcodes, cells, "columns")),
                   strings_element(made_unique(features[features.size() > 1 ? 1 : 0])), std::move(columns));
}

}  // namespace spotweld::jobs::anndata

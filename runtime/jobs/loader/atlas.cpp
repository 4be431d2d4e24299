#include "runtime/jobs/loader/atlas.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include <spotweld/promotion.h>

#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/stacking.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::loader {
namespace {

using anndata::Element;

constexpr const char* kLoader = "CellLoader";
constexpr std::int64_t kMostCount = std::numeric_limits<std::int32_t>::max();

[[noreturn]] void refuse_stores(const std::string& cause, ErrorCode code = ErrorCode::invalid_value) {
  throw Error(code, kLoader, cause);
}

void check_options(const CellLoaderOptions& options) {
  check_range("batch_size", options.batch_size, 1, kMostCount);
  check_range("block_size", options.block_size.value_or(1), 1, kMostCount);
  check_range("buffer_size", options.buffer_size.value_or(1), 1, kMostCount);
  check_range("prefetch", options.prefetch, 0, kMostCount);
  check_range("world_size", options.world_size, 1, kMostCount);
  check_range("rank", options.rank, 0, options.world_size - 1);
}

const Element& matrix_in(const Element& store, std::size_t number, const std::optional<std::string>& layer) {
  const std::string operation = fmt::format("{}: store {}", kLoader, number);
  const Element* const matrix =
      layer ? &store.at("layers", operation).at(*layer, operation) : store.find("X");
  if (matrix == nullptr || matrix->readable().kind == Element::Kind::null)
    refuse_stores(fmt::format("store {} has no X\n  hint: name a layer", number));
  if (matrix->blocks.empty() || matrix->shape.size() != 2) anndata::refuse_element(*matrix, "a matrix");
  if (!matrix->item_type().is_scalar()) {
    refuse_stores(fmt::format("store {} has a matrix of {}\n  hint: convert it to float32 first", number,
                              matrix->item_type().to_string()),
                  ErrorCode::type_mismatch);
  }
  return *matrix;
}

void check_same_genes(const std::vector<Element>& stores, runtime::Engine& engine) {
  if (stores.size() == 1) return;
  const auto genes_of = [&](const Element& store) {
    return anndata::evaluated_names(store.at("var", kLoader), kLoader, engine);
  };
  const std::vector<std::string> first = genes_of(stores[0]);
  for (std::size_t i = 1; i < stores.size(); ++i) {
    const std::vector<std::string> genes = genes_of(stores[i]);
    if (genes == first) continue;
    const auto [own, other] = std::ranges::mismatch(genes, first);
    refuse_stores(
        (genes.size() != first.size()
             ? fmt::format("store {} has {} genes, but store 0 has {}", i, genes.size(), first.size())
             : fmt::format("gene {} of store {} is {}, but that of store 0 is {}", own - genes.begin(), i,
                           io::excerpt(*own), io::excerpt(*other))) +
        "\n  hint: concat_anndata matches genes by name, and the loader reads its result in place");
  }
}

Labels labels_of(const std::vector<Element>& stores, const std::string& name, runtime::Engine& engine) {
  std::vector<anndata::Rows> parts;
  for (const Element& store : stores) {
    const std::string operation = fmt::format("{}: obs of store {}", kLoader, parts.size());
    const Element& column = store.at("obs", operation).at(name, operation).readable();
    if (column.shape.size() != 1) anndata::refuse_element(column, "a column");
    parts.push_back({column.shape[0], column});
  }
  const Element column =
      parts.size() == 1 ? *parts[0].element : anndata::stacked(parts, "obs/" + name, engine);
  const auto evaluated = [&](const ir::Expr& graph) { return Typed{engine.evaluate(graph), graph.type()}; };
  if (column.kind != Element::Kind::categorical) return {evaluated(anndata::values_of(column, engine))};
  return {evaluated(anndata::codes_of(column)), evaluated(anndata::values_of(column.labels(), engine))};
}

// These depend on the stores alone, and not on the machine, so that all ranks agree.
void choose_sizes(Atlas& atlas) {
  constexpr double kBufferBytes = 256 << 20;
  constexpr double kBufferCells = 32768;
  constexpr std::int64_t kBlocksInBuffer = 64;
  CellLoaderOptions& options = atlas.options;
  double rows_per_chunk = 0;
  for (const MatrixRows& matrix : atlas.matrices) {
    const double share = static_cast<double>(matrix.size()) / std::max<std::int64_t>(atlas.cells(), 1);
    atlas.bytes_per_cell += share * matrix.bytes_per_row();
    rows_per_chunk = std::max(rows_per_chunk, matrix.rows_per_chunk());
  }
  const auto fitting =
      static_cast<std::int64_t>(std::clamp(kBufferBytes / (atlas.bytes_per_cell + 1), 1.0, kBufferCells));
  const std::int64_t batches =
      (options.buffer_size.value_or(fitting) + options.batch_size - 1) / options.batch_size;
  options.buffer_size = batches * options.batch_size;

  const std::uint64_t most =
      std::max<std::int64_t>(std::min(*options.buffer_size, atlas.cells()) / kBlocksInBuffer, 1);
  const auto chunk = static_cast<std::uint64_t>(
      std::clamp<double>(rows_per_chunk > 1 ? 2 * rows_per_chunk + 0.5 : 1, 1, most));
  if (!options.block_size) options.block_size = chunk;
}

}  // namespace

void check_range(const char* name, std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value < least || value > most)
    refuse_stores(fmt::format("{} is {}, but must be from {} to {}", name, value, least, most));
}

Atlas::Atlas(const std::vector<Element>& stores, CellLoaderOptions given,
             std::shared_ptr<runtime::Engine> evaluator)
    : engine(std::move(evaluator)), options(std::move(given)) {
  check_options(options);
  if (stores.empty()) refuse_stores("there is no store");
  check_same_genes(stores, *engine);
  for (const std::string& name : options.obs) obs.push_back(labels_of(stores, name, *engine));

  std::vector<const Element*> chosen;
  for (const Element& store : stores) {
    chosen.push_back(&matrix_in(store, chosen.size(), options.layer));
    kind = detail::common_kind({kind, false}, {chosen.back()->item_type().scalar(), false})
               .value_or(ScalarKind::f64);
  }
  genes = chosen[0]->shape[1];
  check_range("the number of genes", genes, 0, kMostCount);
  const auto is_dense = [](const Element* matrix) { return matrix->kind == Element::Kind::array; };
  if (!options.dense) options.dense = std::ranges::all_of(chosen, is_dense);
  for (const Element* matrix : chosen) {
    for (const anndata::Block& block : matrix->blocks)
      starts.push_back(starts.back() + matrices.emplace_back(block, kind, *engine).size());
  }
  choose_sizes(*this);
}

const Labels& Atlas::labels(std::string_view column) const {
  const auto found = std::ranges::find(options.obs, column);
  if (found == options.obs.end())
    refuse_stores(fmt::format("{} is not among the columns of obs that it loads", io::excerpt(column)),
                  ErrorCode::missing_key);
  return obs[found - options.obs.begin()];
}

}  // namespace spotweld::jobs::loader

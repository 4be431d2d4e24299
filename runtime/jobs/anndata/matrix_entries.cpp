#include "runtime/jobs/anndata/matrix_entries.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/matrix_layout.h"
#include "runtime/io/matrices/read_matrix.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/opening.h"
#include "runtime/jobs/anndata/selection.h"
#include "runtime/jobs/anndata/tenx.h"

namespace spotweld::jobs::anndata {
namespace {

// A batch is some of the rows, or of the columns, in which the matrix is stored.
class StoredEntries final : public io::EntryReader {
 public:
  StoredEntries(Element matrix, bool is_transposed, runtime::Engine& engine)
      : stored_(std::move(matrix)), is_swapped_(is_transposed), engine_(engine) {
    Block& block = stored_.blocks.at(0);
    const std::optional<ir::Expr> columns =
        stored_.kind == Element::Kind::sparse ? ir::ops::known_transpose(block.values) : std::nullopt;
    if (!columns) return;
    block.values = *columns;
    std::ranges::reverse(block.shape);
    stored_.shape = block.shape;
    is_swapped_ = !is_swapped_;
  }

  [[nodiscard]] bool is_done() const override { return next_ == stored_.shape[0]; }
  [[nodiscard]] CooMatrix read_batch(const ir::RunTasks& /*run*/) override {
    constexpr std::int64_t kCellsAtOnce = 1 << 26;
    return read(std::max<std::int64_t>(kCellsAtOnce / std::max<std::int64_t>(stored_.shape[1], 1), 1));
  }
  [[nodiscard]] CooMatrix read_rest(const ir::RunTasks& /*run*/) override { return read(stored_.shape[0]); }

  CooMatrix read(std::int64_t most_rows) {
    const std::int64_t count = std::min(most_rows, stored_.shape[0] - next_);
    auto rows = std::make_shared<std::vector<std::int64_t>>(count);
    std::iota(rows->begin(), rows->end(), next_);
    const ir::Expr first = ir::ops::number_input(std::exchange(next_, next_ + count));
    const ScalarKind kind = ir::ops::index_kind_for(std::ranges::max(stored_.shape));
    const ir::Expr entries = ir::ops::map(
        ir::ops::to_entries(matrix_of(picked(stored_, {rows, nullptr}))), [&](const ir::Expr& entry) {
          return ir::tuple({ir::cast(kind, ir::field(entry, 0) + first), ir::cast(kind, ir::field(entry, 1)),
                            ir::field(entry, 2)});
        });
    const ir::Chunk all = engine_.evaluate(entries).vector().chunks().front();
    const auto field = [&](std::size_t number) {
      const ir::Column& column = all.children[number].column;
      return DenseArray{column.kind, {all.length}, {column.owner, column.data}};
    };
    const std::size_t row = is_swapped_ ? 1 : 0;
    return {stored_.shape[row], stored_.shape[1 - row], field(row), field(1 - row), field(2)};
  }

 private:
  Element stored_;
  bool is_swapped_;
  runtime::Engine& engine_;
  std::int64_t next_ = 0;
};

}  // namespace

io::OpenMatrix open_matrix(const std::filesystem::path& path, runtime::Engine& engine) {
  if (path == "-" || !is_hierarchy(path)) return io::open_matrix(path);
  const auto [root, is_10x] = open(path, std::nullopt, engine);
  auto entries = std::make_unique<StoredEntries>(root.at("X", path).readable(), is_10x, engine);
  CooMatrix outline = entries->read(0);
  outline.row_ids = evaluated_names(*root.find("obs"), path, engine);
  const Element& genes = *root.find("var");
  outline.column_ids =
      evaluated_names(is_10x ? Element::table("", *genes.find(kGeneIds), {}) : genes, path, engine);
  if (is_10x) std::swap(outline.row_ids, outline.column_ids);
  return {std::move(outline), std::move(entries)};
}

}  // namespace spotweld::jobs::anndata

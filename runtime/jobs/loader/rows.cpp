#include "runtime/jobs/loader/rows.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "ir/data/leaves.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/io/zarr/reading/source.h"
#include "runtime/jobs/anndata/picking.h"
#include "runtime/jobs/loader/items.h"

namespace spotweld::jobs::loader {
namespace {

namespace ops = ir::ops;
using Places = std::vector<std::int64_t>;

constexpr std::int64_t kColumnSize = sizeof(std::int32_t);

bool is_readable(const ir::Chunk& chunk) {
  return chunk.column.space == nullptr && !chunk.column.is_bitmap() &&
         std::ranges::all_of(chunk.children, is_readable);
}

// A vector as one chunk on the host, which is left where it lies if it can be.
ir::Chunk lone_chunk(const ir::Expr& graph, runtime::Engine& engine) {
  ir::Value value = engine.evaluate(graph, {}, nullptr, runtime::Delivery::view);
  for (const runtime::Delivery delivery : {runtime::Delivery::working, runtime::Delivery::host}) {
    if (value.vector().chunks().size() == 1 && is_readable(value.vector().chunks().front())) break;
    value = engine.evaluate(ir::input(value, graph.type()), {}, nullptr, delivery);
  }
  return value.vector().chunks().front();
}

// Null if a column is wanted twice.
anndata::Positions column_destinations(const Places& picks, std::int64_t count) {
  auto destinations = std::make_shared<Places>(count, anndata::kAbsent);
  for (std::int64_t i = 0; i < std::ssize(picks); ++i) {
    if (picks[i] != anndata::kAbsent && std::exchange((*destinations)[picks[i]], i) != anndata::kAbsent)
      return nullptr;
  }
  return destinations;
}

// A column that does not fit an i32 becomes one that no matrix has.
template <class To, class From>
To narrowed(From item) {
  if constexpr (std::is_same_v<To, std::int32_t> && std::is_integral_v<From> && sizeof(From) >= sizeof(To)) {
    if (!std::in_range<To>(item)) return std::numeric_limits<To>::max();
  }
  return static_cast<To>(item);  // NOLINT(bugprone-signed-char-misuse): it is a number.
}

// Writes scalars packed, as `kind`.
void read_as(ScalarKind kind, const ir::Column& column, std::int64_t first, std::int64_t count, std::byte* to,
             const runtime::Memory& memory) {
  if (count == 0) return;
  runtime::Bytes decoded;
  const std::byte* from = nullptr;
  if (column.source != nullptr) {
    if (column.kind != kind) decoded = memory.allocate(count, size_of(column.kind));
    column.source->read(ir::position_in_source(column) + first, count, decoded ? decoded.get() : to,
                        ir::in_turn);
    if (!decoded) return;
    from = decoded.get();
  } else {
    from = column.data + first * column.stride;
  }
  dispatch(kind, [&, stride = column.stride]<class To>(To) {
    dispatch(column.kind, [&]<class From>(From) {
      for (std::int64_t i = 0; i < count; ++i)
        set_item(to, i, narrowed<To>(item_at<From>(from + i * stride, 0)));
    });
  });
}

std::int64_t chunk_end(const ir::Column& column, std::int64_t entry) {
  if (column.source == nullptr) return entry + 1;
  const std::int64_t start = ir::position_in_source(column);
  return column.source->block_end(start + entry) - start;
}

}  // namespace

void refuse_column(std::int64_t cell, std::int64_t column, std::int64_t genes) {
  const bool is_cut = column == std::numeric_limits<std::int32_t>::max();
  throw Error(ErrorCode::out_of_range, "CellLoader",
              fmt::format("cell {} has {}, but its matrix has {} columns", cell,
                          is_cut ? "a column beyond 32 bits" : fmt::format("the column {}", column), genes));
}

MatrixRows::MatrixRows(const anndata::Block& block, ScalarKind kind, runtime::Engine& engine)
    : graph_(block.values),
      kind_(kind),
      size_(block.picked_shape()[0]),
      shape_(block.shape),
      row_picks_(block.picks[0]),
      gene_table_(block.picks[1]) {
  const bool is_sparse = ops::is_matrix(block.values.type());
  const std::optional<ir::Expr> view = is_sparse ? ops::unchecked_rows(block.values) : std::nullopt;
  if (view && gene_table_) gene_table_ = column_destinations(*block.picks[1], shape_[1]);
  if (view && (gene_table_ || !block.picks[1])) {
    graph_ = *view;
  } else if (is_sparse || !block.is_stored) {
    graph_ = is_sparse ? ops::rows_of("CellLoader", anndata::graph_of(block)) : anndata::graph_of(block);
    shape_ = block.picked_shape();
    row_picks_ = gene_table_ = nullptr;
  }
  open(engine);
}

void MatrixRows::open(runtime::Engine& engine) {
  const ir::Chunk chunk = lone_chunk(graph_, engine);
  const bool is_sparse = chunk.form == ir::Form::vectors;
  if (const std::int64_t length = shape_[0] * (is_sparse ? 1 : shape_[1]); chunk.length != length) {
    throw Error(ErrorCode::invalid_value, "CellLoader",
                fmt::format("a matrix of shape ({}, {}) has {} {}", shape_[0], shape_[1], chunk.length,
                            is_sparse ? "rows" : "items"));
  }
  values_ = is_sparse ? chunk.children[0].children[1].column : chunk.column;
  entry_count_ = is_sparse ? chunk.offset(chunk.length) - chunk.offset(0) : chunk.length;
  if (!is_sparse) return;
  offsets_ = chunk.column;
  columns_ = chunk.children[0].children[0].column;
}

MatrixRows MatrixRows::reopened(runtime::Engine& engine) const {
  MatrixRows rows = *this;
  if (values_.source != nullptr || (columns_ && columns_->source != nullptr)) rows.open(engine);
  return rows;
}

double MatrixRows::bytes_per_row() const {
  const double entries = static_cast<double>(entry_count_) / std::max<std::int64_t>(shape_[0], 1);
  return entries * (size_of(kind_) + (columns_ ? kColumnSize : 0));
}

double MatrixRows::rows_per_chunk() const {
  if (values_.source == nullptr || entry_count_ == 0) return 1;
  return static_cast<double>(ir::block_length(*values_.source)) * size_ / entry_count_;
}

std::pair<std::int64_t, std::int64_t> MatrixRows::entries_of(std::int64_t row) const {
  if (row_picks_) row = (*row_picks_)[row];
  if (row == anndata::kAbsent) return {0, 0};
  if (!offsets_) return {row * shape_[1], (row + 1) * shape_[1]};
  return {offsets_->at(row).as<std::int64_t>(), offsets_->at(row + 1).as<std::int64_t>()};
}

std::optional<Row> MatrixRows::in_place(std::int64_t begin, std::int64_t end) const {
  const auto fits = [](const ir::Column& column, ScalarKind kind) {
    return column.source == nullptr && column.kind == kind && column.is_packed();
  };
  if (begin == end) return Row();
  if (gene_table_ || !fits(values_, kind_) || (columns_ && !fits(*columns_, ScalarKind::i32)))
    return std::nullopt;
  return Row{columns_ ? columns_->data + begin * kColumnSize : nullptr, values_.data + begin * values_.stride,
             end - begin};
}

// Rows that share a chunk are read together, so that it is decoded once. A long run ends, so that threads
// share it.
std::size_t MatrixRows::run_length(std::span<const WantedRow> sorted) const {
  constexpr std::int64_t kLeastEntries = 1 << 19;
  constexpr std::int64_t kLeastChunks = 4;
  const std::int64_t chunk = values_.source == nullptr ? 0 : ir::block_length(*values_.source);
  const std::int64_t enough = sorted[0].begin + std::max(kLeastEntries, kLeastChunks * chunk);
  std::size_t count = 1;
  for (; count < sorted.size(); ++count) {
    const std::int64_t end = sorted[count - 1].end;
    const std::int64_t next = sorted[count].begin;
    if (end >= enough || (next > end && next >= chunk_end(values_, end - 1))) break;
  }
  return count;
}

// A run mostly reaches into two chunks.
std::int64_t MatrixRows::runs_ahead() const {
  return values_.source == nullptr ? 0 : (io::zarr::requests_at_once(*values_.source) + 1) / 2;
}

void MatrixRows::expect(std::span<const WantedRow> run) const {
  for (const ir::Column* column : {&values_, columns_ ? &*columns_ : nullptr}) {
    if (column == nullptr || column->source == nullptr) continue;
    io::zarr::expect_read(*column->source, ir::position_in_source(*column) + run.front().begin,
                          run.back().end - run.front().begin);
  }
}

Row MatrixRows::copy_picked(const Row& from, std::int64_t cell, std::byte* columns, std::byte* values) const {
  if (!gene_table_) {
    if (columns != nullptr) std::memcpy(columns, from.columns, from.count * kColumnSize);
    std::memcpy(values, from.values, from.count * size_of(kind_));
    return {columns, values, from.count};
  }
  const std::span<const std::int64_t> table = *gene_table_;
  std::int64_t count = 0;
  dispatch(kind_, [&]<class T>(T) {
    if (columns == nullptr) {
      for (const std::int64_t gene : table) set_item(values, count++, item_at<T>(from.values, gene));
      return;
    }
    for (std::int64_t i = 0; i < from.count; ++i) {
      const auto column = item_at<std::int32_t>(from.columns, i);
      if (column < 0 || column >= std::ssize(table)) refuse_column(cell, column, std::ssize(table));
      set_item(columns, count, static_cast<std::int32_t>(table[column]));
      set_item(values, count, item_at<T>(from.values, i));
      count += table[column] >= 0 ? 1 : 0;
    }
  });
  return {columns, values, count};
}

runtime::Bytes MatrixRows::read(std::span<const WantedRow> run, const runtime::Memory& memory) const {
  const std::int64_t first = run.front().begin;
  const std::int64_t count = run.back().end - first;
  const std::int64_t width = size_of(kind_);
  const std::int64_t column_width = columns_ ? kColumnSize : 0;

  // The values come first, and then the columns.
  const runtime::Bytes all = memory.allocate(count, width + column_width);
  std::byte* const all_columns = all.get() + count * width;
  read_as(kind_, values_, first, count, all.get(), memory);
  if (columns_) read_as(ScalarKind::i32, *columns_, first, count, all_columns, memory);
  std::int64_t wanted = 0;
  for (const auto& [begin, end, cell, row] : run) {
    *row = {columns_ ? all_columns + (begin - first) * kColumnSize : nullptr,
            all.get() + (begin - first) * width, end - begin};
    wanted += gene_table_ && !columns_ ? std::ssize(*gene_table_) : end - begin;
  }
  if (!gene_table_ && 2 * wanted > count) return all;

  const runtime::Bytes picked = memory.allocate(wanted, width + column_width);
  std::int64_t at = 0;
  for (const auto& [begin, end, cell, row] : run) {
    *row = copy_picked(*row, cell, columns_ ? picked.get() + wanted * width + at * kColumnSize : nullptr,
                       picked.get() + at * width);
    at += row->count;
  }
  return picked;
}

}  // namespace spotweld::jobs::loader

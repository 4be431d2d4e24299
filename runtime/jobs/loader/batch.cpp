#include "runtime/jobs/loader/batch.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "ir/data/leaves.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/jobs/loader/items.h"

namespace spotweld::jobs::loader {
namespace {

using runtime::writable;

// Calls `work` with each number below `count`, on several threads if all of it moves enough bytes.
template <class Work>
void for_each_row(std::size_t count, std::int64_t bytes, const Atlas& atlas, const Work& work) {
  constexpr std::int64_t kBytesPerTask = 192 << 10;
  const std::size_t tasks = std::clamp<std::size_t>(bytes / kBytesPerTask, 1, count);
  const auto run_task = [&](std::size_t task) {
    for (std::size_t i = count * task / tasks; i < count * (task + 1) / tasks; ++i) work(i);
  };
  if (tasks == 1) return run_task(0);
  atlas.engine->tasks()(tasks, run_task);
}

// The bits of the columns are combined with no branch. A sign shows one that is negative or too large.
void copy_columns(const Row& row, std::int64_t cell, std::int64_t genes, std::int32_t* to) {
  using Lanes [[gnu::vector_size(16)]] = std::uint32_t;
  constexpr std::int64_t kLanes = sizeof(Lanes) / sizeof *to;
  const std::int64_t count = row.count;
  const auto last = static_cast<std::uint32_t>(genes - 1);
  std::memcpy(to, row.columns, count * sizeof *to);
  Lanes lane_signs = {};
  for (std::int64_t i = 0; i + kLanes <= count; i += kLanes) {
    Lanes columns;
    std::memcpy(&columns, to + i, sizeof columns);
    lane_signs |= columns | (last - columns);
  }
  std::uint32_t signs = lane_signs[0] | lane_signs[1] | lane_signs[2] | lane_signs[3];
  for (std::int64_t i = count - count % kLanes; i < count; ++i) signs |= to[i] | (last - to[i]);
  if (signs >> 31 == 0) return;
  refuse_column(
      cell, *std::find_if(to, to + count, [&](std::int32_t one) { return one < 0 || one >= genes; }), genes);
}

// Rows lie anywhere, so the processor cannot foresee them.
void prefetch_row(const Row& row, std::int64_t width) {
  constexpr std::int64_t kLine = 64;
  constexpr std::int64_t kMostBytes = 512;
  for (std::int64_t at = 0; at < std::min(row.count * width, kMostBytes); at += kLine) {
    __builtin_prefetch(row.values + at);
    if (row.columns != nullptr) __builtin_prefetch(row.columns + at);
  }
}

template <class T>
std::int64_t stored_count(const Row& row) {
  if (row.columns != nullptr) return row.count;
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < row.count; ++i) count += item_at<T>(row.values, i) != T() ? 1 : 0;
  return count;
}

template <class T>
Typed sparse_batch(std::span<const std::int64_t> cells, std::span<const Row> rows, const Atlas& atlas) {
  const runtime::Memory& memory = atlas.engine->memory();
  ir::Chunk matrix{ir::Form::vectors, std::ssize(rows),
                   memory.allocate(ScalarKind::i32, std::ssize(rows) + 1).column};
  auto* const offsets = writable<std::int32_t>(matrix.column);
  std::int64_t total = offsets[0] = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) offsets[i + 1] = total += stored_count<T>(rows[i]);
  if (total > std::numeric_limits<std::int32_t>::max()) {
    throw Error(
        ErrorCode::overflow, "CellLoader",
        fmt::format("a batch has {} entries, which is 2^31 or more\n  hint: lower batch_size", total));
  }

  const Type type = ir::ops::matrix_type(ScalarKind::i32, atlas.kind);
  matrix.children = {memory.allocate(type.fields()[ir::ops::kRows].element().element(), total)};
  auto* const columns = writable<std::int32_t>(matrix.children[0].children[0].column);
  auto* const values = writable<T>(matrix.children[0].children[1].column);
  for_each_row(rows.size(), total * (sizeof(T) + sizeof *columns), atlas, [&](std::size_t i) {
    const Row& row = rows[i];
    if (i + 1 < rows.size()) prefetch_row(rows[i + 1], sizeof(T));
    if (row.columns != nullptr) {
      copy_columns(row, cells[i], atlas.genes, columns + offsets[i]);
      std::memcpy(values + offsets[i], row.values, row.count * sizeof(T));
      return;
    }
    // Each item is written, and the next overwrites a zero.
    for (std::int64_t gene = 0, at = offsets[i]; gene < row.count && at < offsets[i + 1]; ++gene) {
      columns[at] = static_cast<std::int32_t>(gene);
      values[at] = item_at<T>(row.values, gene);
      at += values[at] != T() ? 1 : 0;
    }
  });
  return {
      ir::Value::Fields{ir::Vector(std::move(matrix)), ir::Scalar::of(atlas.genes), ir::Scalar::of(false)},
      type};
}

// Integers wrap.
template <class T>
T added(T left, T right) {
  if constexpr (std::is_same_v<T, bool>) {
    return left || right;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(left) +
                          static_cast<std::make_unsigned_t<T>>(right));
  } else {
    return left + right;
  }
}

template <class T>
Typed dense_batch(std::span<const std::int64_t> cells, std::span<const Row> rows, const Atlas& atlas,
                  DenseBuffers& buffers) {
  const std::int64_t genes = atlas.genes;
  ir::Chunk items = runtime::result_columns(atlas.kind, std::ssize(rows) * genes, nullptr,
                                            [&](std::int64_t /*width*/) { return buffers.take(atlas); });
  for_each_row(rows.size(), items.length * sizeof(T), atlas, [&](std::size_t i) {
    const auto [columns, values, count] = rows[i];
    T* const to = writable<T>(items.column) + i * genes;
    if (columns == nullptr && count > 0) {
      std::memcpy(to, values, genes * sizeof(T));
      return;
    }
    std::memset(to, 0, genes * sizeof(T));
    for (std::int64_t entry = 0; entry < count; ++entry) {
      const auto column = item_at<std::int32_t>(columns, entry);
      if (column < 0 || column >= genes) refuse_column(cells[i], column, genes);
      to[column] = added(to[column], item_at<T>(values, entry));
    }
  });
  return {ir::Vector(std::move(items)), Type::vector(atlas.kind)};
}

// An evaluation would cost more than a small batch does, so plain numbers are copied here.
Typed labels_at(const Typed& column, std::span<const std::int64_t> cells, const Typed& positions,
                const Atlas& atlas) {
  if (!column.type.element().is_scalar()) {
    const ir::Expr chosen =
        ir::ops::gather(ir::input(column.value, column.type), ir::input(positions.value, positions.type));
    return {atlas.engine->evaluate(chosen), column.type};
  }
  const ir::Column& all = column.value.vector().chunks().front().column;
  ir::Chunk chosen = atlas.engine->memory().allocate(all.kind, std::ssize(cells));
  dispatch(all.kind, [&]<class T>(T) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      writable<T>(chosen.column)[i] = item_at<T>(all.data, cells[i]);
  });
  return {ir::Vector(std::move(chosen)), column.type};
}

}  // namespace

runtime::Bytes DenseBuffers::take(const Atlas& atlas) {
  runtime::Bytes buffer;
  {
    const std::scoped_lock lock(spare_->mutex);
    if (spare_->count > 0) buffer = std::move(spare_->buffers.at(--spare_->count));
  }
  if (!buffer) {
    const std::int64_t cells = std::min(atlas.options.batch_size, atlas.cells());
    buffer = atlas.engine->memory().allocate(runtime::element_count(cells, atlas.genes), size_of(atlas.kind));
  }
  std::byte* const address = buffer.get();
  return {address,
          [buffer = std::move(buffer), weak = std::weak_ptr(spare_)](std::byte* /*address*/) mutable {
            const std::shared_ptr<Spare> spare = weak.lock();
            if (!spare) return;
            const std::scoped_lock lock(spare->mutex);
            if (spare->count < spare->buffers.size()) spare->buffers.at(spare->count++) = std::move(buffer);
          }};
}

Batch make_batch(std::span<const std::int64_t> cells, std::span<const Row> rows, const Atlas& atlas,
                 DenseBuffers& buffers) {
  const Typed positions{
      ir::Vector(ir::Chunk::of(ir::own_column(ScalarKind::i64, std::vector(cells.begin(), cells.end())),
                               std::ssize(cells))),
      Type::vector(ScalarKind::i64)};
  std::vector<Typed> obs;
  for (const Labels& column : atlas.obs) obs.push_back(labels_at(column.values, cells, positions, atlas));
  Typed matrix = dispatch(atlas.kind, [&]<class T>(T) {
    return *atlas.options.dense ? dense_batch<T>(cells, rows, atlas, buffers)
                                : sparse_batch<T>(cells, rows, atlas);
  });
  return {std::move(matrix), std::move(obs), positions};
}

}  // namespace spotweld::jobs::loader

#pragma once

// The rows of a matrix, where they lie. A batch copies whole rows, which no generated code would do faster.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::loader {

/// A cell's entries in memory, of any alignment. The columns are i32, and a dense row has none.
struct Row {
  const std::byte* columns = nullptr;
  const std::byte* values = nullptr;
  std::int64_t count = 0;
};

/// A range of a matrix's entries, and the row that is to show them.
struct WantedRow {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t cell;  ///< For errors.
  Row* row;
};

/// The rows of one block of an AnnData's matrix. Any thread may use a const one.
class MatrixRows {
 public:
  /// The rows will have values of `kind`. What is no view of a store or of memory is evaluated.
  MatrixRows(const anndata::Block& block, ScalarKind kind, runtime::Engine& engine);

  /// The same with any store opened anew, since its reader may have threads, and remembers failures.
  [[nodiscard]] MatrixRows reopened(runtime::Engine& engine) const;

  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Of all rows, before any are picked.
  [[nodiscard]] double bytes_per_row() const;
  /// About how many rows one chunk of the store holds. In memory it is 1.
  [[nodiscard]] double rows_per_chunk() const;

  /// The range of its entries.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> entries_of(std::int64_t row) const;
  /// Nothing unless they can be used where they lie.
  [[nodiscard]] std::optional<Row> in_place(std::int64_t begin, std::int64_t end) const;

  /// How many of `sorted`, which are not empty, are best read together with the first.
  [[nodiscard]] std::size_t run_length(std::span<const WantedRow> sorted) const;
  /// How many runs should be announced to `expect` before they are read.
  [[nodiscard]] std::int64_t runs_ahead() const;
  void expect(std::span<const WantedRow> run) const;
  /// Sets the rows of a run, which last as long as the result.
  [[nodiscard]] runtime::Bytes read(std::span<const WantedRow> run, const runtime::Memory& memory) const;

 private:
  void open(runtime::Engine& engine);
  /// Copies the picked genes of a row that has been read, and gives the copy.
  Row copy_picked(const Row& from, std::int64_t cell, std::byte* columns, std::byte* values) const;

  ir::Expr graph_;  ///< Of rows, or of a dense matrix's items.
  ScalarKind kind_;
  std::int64_t size_;
  anndata::Extents shape_;  ///< Before the picks.
  anndata::Positions row_picks_;
  /// If genes are picked: of a sparse matrix, where each column goes or -1, and of a dense one, which are
  /// wanted.
  anndata::Positions gene_table_;
  std::optional<ir::Column> offsets_;  ///< Of a sparse matrix, as is the next.
  std::optional<ir::Column> columns_;
  ir::Column values_;
  std::int64_t entry_count_ = 0;
};

[[noreturn]] void refuse_column(std::int64_t cell, std::int64_t column, std::int64_t genes);

}  // namespace spotweld::jobs::loader

#pragma once

// Shuffled batches of cells, for training. docs/cell-loader.md has the rules.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <spotweld/anndata.h>
#include <spotweld/cell_loader_options.h>

namespace spotweld {

/// It owns its memory.
struct CellBatch {
  /// A matrix, for `as<Csr<T>>()`, or if the loader is dense a flat array with a row for each cell.
  Value X;  // NOLINT(readability-identifier-naming)
  /// One for each of the options' columns. A categorical has its codes, as i32, with -1 for null.
  std::vector<Value> obs;
  /// The i64 position of each cell, in all the stores end to end.
  Value positions;
};

/// One pass over a rank's and a worker's cells. One thread at a time may use it, in the process that made it.
class SPOTWELD_API CellEpoch {
 public:
  /// Nothing at the end. After an error, it throws that error again.
  std::optional<CellBatch> next();

 private:
  friend class CellLoader;
  explicit CellEpoch(std::shared_ptr<void> epoch) : epoch_(std::move(epoch)) {}

  std::shared_ptr<void> epoch_;
};

/// Copies share their state. One thread at a time may use them.
class SPOTWELD_API CellLoader {
 public:
  /// The stores have the same genes in the same order. It reads their offsets and the columns of obs. A
  /// matrix that is computed, or stored by columns, is evaluated now, and spills if memory is short.
  explicit CellLoader(const std::vector<AnnData>& stores, const CellLoaderOptions& options = {},
                      const Context& context = default_context());

  /// With every default filled in.
  [[nodiscard]] const CellLoaderOptions& options() const;
  /// Of all the stores end to end.
  [[nodiscard]] Shape shape() const;
  /// How many batches this rank has in an epoch.
  [[nodiscard]] std::int64_t size() const;
  /// What the codes of one of the options' columns stand for. Nothing unless it is categorical.
  [[nodiscard]] std::optional<Value> categories(std::string_view column) const;

  /// Starts the next epoch. With several workers, each calls it on a loader of its own, and gets every
  /// `workers`th batch.
  [[nodiscard]] CellEpoch start_epoch(std::int64_t worker = 0, std::int64_t workers = 1);
  /// Says which epoch is next, and how many of its batches to skip. Without `start` that is none, unless this
  /// is the epoch that was to be resumed.
  void set_epoch(std::int64_t epoch, std::optional<std::int64_t> start = std::nullopt);

  [[nodiscard]] CellLoaderState state() const;
  /// Makes the next epoch go on from there. Throws if that loader had another order.
  void resume(const CellLoaderState& state);

 private:
  std::shared_ptr<void> loader_;
};

}  // namespace spotweld

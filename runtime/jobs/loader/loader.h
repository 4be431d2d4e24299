#pragma once

// Shuffled batches of cells. <spotweld/cell_loader.h> has the contracts.

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/jobs/loader/batch.h"
#include "runtime/system/fork.h"

namespace spotweld::jobs::loader {

class Epoch {
 public:
  /// It starts from `state`, and keeps that up to date.
  Epoch(std::shared_ptr<const Atlas> atlas, std::shared_ptr<CellLoaderState> state, std::int64_t worker);
  Epoch(const Epoch&) = delete;
  Epoch& operator=(const Epoch&) = delete;
  ~Epoch();

  std::optional<Batch> next();

 private:
  class Pipeline;

  std::shared_ptr<CellLoaderState> state_;
  std::unique_ptr<Pipeline> pipeline_;  ///< Null after the last batch, or a failure.
  std::exception_ptr failure_;
  std::uint32_t forks_ = runtime::fork_count();
};

class Loader {
 public:
  /// As `Atlas`.
  Loader(const std::vector<anndata::Element>& stores, const CellLoaderOptions& options,
         std::shared_ptr<runtime::Engine> engine);

  [[nodiscard]] const Atlas& atlas() const { return *atlas_; }
  [[nodiscard]] std::int64_t size() const;

  std::shared_ptr<Epoch> start_epoch(std::int64_t worker, std::int64_t workers);
  void set_epoch(std::int64_t epoch, std::optional<std::int64_t> start);
  [[nodiscard]] CellLoaderState state() const { return running_ ? *running_ : next_; }
  void resume(const CellLoaderState& state);

 private:
  std::shared_ptr<const Atlas> atlas_;
  CellLoaderState next_;  ///< Where the next epoch starts.
  /// That of the latest epoch, unless another has been chosen since.
  std::shared_ptr<CellLoaderState> running_;
};

}  // namespace spotweld::jobs::loader

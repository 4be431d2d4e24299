#include "runtime/jobs/loader/loader.h"

#include <atomic>
#include <limits>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "runtime/jobs/loader/window.h"
#include "runtime/jobs/prefetcher.h"

namespace spotweld::jobs::loader {

/// One thread reads the next window while another makes batches of this one.
class Epoch::Pipeline {
 public:
  Pipeline(std::shared_ptr<const Atlas> atlas, const CellLoaderState& from, std::int64_t worker)
      : atlas_(std::move(atlas)),
        order_(atlas_->cells(), atlas_->options, from, worker),
        windows_(stage<Window>([this] { return load(); }, atlas_->options.prefetch > 0 ? 1 : 0)),
        batches_(stage<Batch>([this] { return make(); }, batches_ahead())) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { is_closing_ = true; }

  std::optional<Batch> next() { return batches_.next(ir::Watch::current()); }

 private:
  // On a thread of its own, the work stops when the pipeline closes.
  template <class Item, class Work>
  Prefetcher<Item> stage(Work work, std::int64_t depth) {
    const auto watched = [this, work, depth]() -> std::optional<Item> {
      const Control control{.cancelled = depth > 0 ? &is_closing_ : nullptr};
      const ir::Watch watch(control);
      return work();
    };
    return Prefetcher<Item>(watched, depth);
  }

  // A small batch is made sooner than it is handed from one thread to another.
  [[nodiscard]] std::int64_t batches_ahead() const {
    constexpr double kSmallBatch = 1 << 20;
    const CellLoaderOptions& options = atlas_->options;
    const double bytes =
        *options.dense ? static_cast<double>(atlas_->genes * size_of(atlas_->kind)) : atlas_->bytes_per_cell;
    return bytes * options.batch_size < kSmallBatch ? 0 : options.prefetch;
  }

  std::optional<Window> load() {
    WindowOrder order = order_.next_window();
    if (order.ends.empty()) return std::nullopt;
    while (matrices_.size() < atlas_->matrices.size())
      matrices_.push_back(atlas_->matrices[matrices_.size()].reopened(*atlas_->engine));
    return load_window(std::move(order), matrices_, *atlas_);
  }

  std::optional<Batch> make() {
    if (!window_ || made_ == window_->order.ends.size()) {
      window_.reset();
      window_ = windows_.next(ir::Watch::current());
      made_ = 0;
      if (!window_) return std::nullopt;
    }
    const std::int64_t first = made_ == 0 ? 0 : window_->order.ends[made_ - 1];
    const std::int64_t count = window_->order.ends[made_++] - first;
    return make_batch(std::span(window_->order.cells).subspan(first, count),
                      std::span(window_->rows).subspan(first, count), *atlas_, dense_buffers_);
  }

  std::shared_ptr<const Atlas> atlas_;
  runtime::Memory::Reuse reuse_ = atlas_->engine->memory().reuse_buffers();
  std::atomic<bool> is_closing_ = false;
  WorkerOrder order_;
  std::vector<MatrixRows> matrices_;
  Prefetcher<Window> windows_;
  std::optional<Window> window_;
  std::size_t made_ = 0;
  DenseBuffers dense_buffers_;
  Prefetcher<Batch> batches_;  ///< Last, so that its thread ends before what it uses does.
};

Epoch::Epoch(std::shared_ptr<const Atlas> atlas, std::shared_ptr<CellLoaderState> state, std::int64_t worker)
    : state_(std::move(state)), pipeline_(std::make_unique<Pipeline>(std::move(atlas), *state_, worker)) {}

// A forked child has none of the threads that the pipeline would wait for.
Epoch::~Epoch() {
  if (forks_ != runtime::fork_count()) std::ignore = pipeline_.release();
}

std::optional<Batch> Epoch::next() {
  if (forks_ != runtime::fork_count())
    throw Error(ErrorCode::invalid_value, "CellLoader",
                "this epoch was started in another process\n  hint: start one here");
  if (failure_) std::rethrow_exception(failure_);
  if (!pipeline_) return std::nullopt;
  try {
    if (std::optional<Batch> batch = pipeline_->next()) {
      state_->batch += state_->workers;
      return batch;
    }
  } catch (...) {
    failure_ = std::current_exception();
    pipeline_.reset();
    throw;
  }
  pipeline_.reset();
  // Of several workers, others may still have batches of this epoch.
  if (state_->workers == 1) *state_ = {.epoch = state_->epoch + 1, .fingerprint = state_->fingerprint};
  return std::nullopt;
}

Loader::Loader(const std::vector<anndata::Element>& stores, const CellLoaderOptions& options,
               std::shared_ptr<runtime::Engine> engine)
    : atlas_(std::make_shared<const Atlas>(stores, options, std::move(engine))),
      next_{.fingerprint = fingerprint_of(atlas_->cells(), atlas_->options)} {}

std::int64_t Loader::size() const { return RankShare(atlas_->cells(), atlas_->options).batches(); }

std::shared_ptr<Epoch> Loader::start_epoch(std::int64_t worker, std::int64_t workers) {
  check_range("workers", workers, 1, std::numeric_limits<std::int32_t>::max());
  check_range("worker", worker, 0, workers - 1);
  if (next_.batch > 0 && next_.workers != 0 && next_.workers != workers) {
    throw Error(ErrorCode::invalid_value, "CellLoader",
                fmt::format("the epoch was begun by {} workers, and cannot be resumed by {}", next_.workers,
                            workers));
  }
  running_ = std::make_shared<CellLoaderState>(next_);
  running_->workers = workers;
  next_ = {.epoch = next_.epoch + 1, .fingerprint = next_.fingerprint};
  return std::make_shared<Epoch>(atlas_, running_, worker);
}

void Loader::set_epoch(std::int64_t epoch, std::optional<std::int64_t> start) {
  check_range("start", start.value_or(0), 0, size());
  resume(!start && epoch == next_.epoch ? next_
                                        : CellLoaderState{epoch, start.value_or(0), 0, next_.fingerprint});
}

void Loader::resume(const CellLoaderState& state) {
  constexpr std::int64_t kMost = std::int64_t{1} << 60;
  if (state.fingerprint != next_.fingerprint) {
    throw Error(
        ErrorCode::invalid_value, "CellLoader",
        "the state is of a loader with another order\n  hint: the number of cells, seed, shuffle, drop_last, "
        "world_size and the three sizes must be the same; set_epoch starts any epoch");
  }
  check_range("the epoch", state.epoch, 0, kMost);
  check_range("the batch", state.batch, 0, kMost);
  next_ = state;
  running_ = nullptr;
}

}  // namespace spotweld::jobs::loader

#include "runtime/jobs/prefetcher.h"

#include <utility>

namespace spotweld::jobs {

Prefetcher::Prefetcher(Fetch next, std::size_t depth) : fetch_(std::move(next)) {
  if (depth > 0) thread_ = std::jthread([this, depth](const std::stop_token& stop) { fetch(stop, depth); });
}

std::optional<ir::Expr> Prefetcher::next() {
  if (!thread_.joinable()) return fetch_();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !ready_.empty() || failure_; });
  if (ready_.empty()) std::rethrow_exception(failure_);
  if (!ready_.front()) return std::nullopt;
  ir::Expr chunk = *ready_.front();
  ready_.pop_front();
  changed_.notify_all();
  return chunk;
}

void Prefetcher::fetch(const std::stop_token& stop, std::size_t depth) try {
  for (bool has_more = true; has_more;) {
    std::optional<ir::Expr> chunk = fetch_();
    has_more = chunk.has_value();
    std::unique_lock lock(mutex_);
    ready_.push_back(std::move(chunk));
    changed_.notify_all();
    changed_.wait(lock, stop, [&] { return ready_.size() < depth; });
    if (stop.stop_requested()) return;
  }
} catch (...) {
  const std::lock_guard lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_all();
}

}  // namespace spotweld::jobs

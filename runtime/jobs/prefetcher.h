#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

#include "ir/interpreter/watch.h"

namespace spotweld::jobs {

/// Calls a source on a thread of its own, at most `depth` calls ahead of its one reader. With a depth of 0
/// there is no thread. Its destruction waits for a call that has begun.
template <class Item>
class Prefetcher {
 public:
  using Fetch = std::function<std::optional<Item>()>;

  Prefetcher(Fetch next, std::size_t depth) : fetch_(std::move(next)) {
    if (depth > 0) thread_ = std::jthread([this, depth](const std::stop_token& stop) { fetch(stop, depth); });
  }

  /// What the source gave or threw next. It must not be called again after nothing, or after the source's
  /// exception. While it waits, it throws if `watch` says to stop.
  std::optional<Item> next(ir::Watch* watch = nullptr) {
    constexpr std::chrono::milliseconds kBetweenPolls(10);
    if (!thread_.joinable()) return fetch_();
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kBetweenPolls, [this] { return !ready_.empty() || failure_; })) {
      lock.unlock();
      ir::poll(watch);
      lock.lock();
    }
    if (ready_.empty()) std::rethrow_exception(failure_);
    if (!ready_.front()) return std::nullopt;
    std::optional<Item> item = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return item;
  }

 private:
  void fetch(const std::stop_token& stop, std::size_t depth) try {
    for (bool has_more = true; has_more;) {
      std::optional<Item> item = fetch_();
      has_more = item.has_value();
      std::unique_lock lock(mutex_);
      ready_.push_back(std::move(item));
      changed_.notify_all();
      changed_.wait(lock, stop, [&] { return ready_.size() < depth; });
      if (stop.stop_requested()) return;
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }

  Fetch fetch_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::optional<Item>> ready_;
  std::exception_ptr failure_;  ///< What the call after those threw.
  std::jthread thread_;         ///< Last, so that it ends before what it uses does.
};

}  // namespace spotweld::jobs

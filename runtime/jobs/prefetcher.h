#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "ir/core/expr.h"

namespace spotweld::jobs {

/// Calls a source on a thread of its own, at most `depth` calls ahead of its one reader. With a depth of 0
/// there is no thread. Its destruction waits for a call that has begun.
class Prefetcher {
 public:
  using Fetch = std::function<std::optional<ir::Expr>()>;

  Prefetcher(Fetch next, std::size_t depth);

  /// What the source gave or threw next. It must not be called again after nothing, or an exception.
  std::optional<ir::Expr> next();

 private:
  void fetch(const std::stop_token& stop, std::size_t depth);

  Fetch fetch_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::optional<ir::Expr>> ready_;
  std::exception_ptr failure_;  ///< What the call after those threw.
  std::jthread thread_;         ///< Last, so that it ends before what it uses does.
};

}  // namespace spotweld::jobs

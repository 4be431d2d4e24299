#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/io/zarr/reading/chunk_file.h"

namespace spotweld::io::zarr {

/// Fetches numbered chunks on threads of its own, since a request mostly waits. While chunks are taken in a
/// row, it fetches ever further ahead, and a chunk that is taken alone brings no other. It keeps the last
/// few. Any thread may use it, and its destruction cancels the requests that are under way.
class ReadAhead {
 public:
  using Fetch = std::function<StoredChunk(std::int64_t)>;

  /// There are `count` chunks, of which `depth` are fetched at once.
  ReadAhead(std::int64_t count, std::int64_t depth, Fetch fetch);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  [[nodiscard]] std::int64_t depth() const { return depth_; }

  /// Waits for a chunk, and throws what fetching it did.
  StoredChunk take(std::int64_t number);
  void expect(std::int64_t number);
  /// From now on, it fetches only what is expected or taken, and keeps nothing that has been taken.
  void stop_guessing() { guesses_ = false; }

 private:
  struct Entry {
    std::int64_t number;
    std::int64_t last_use = 0;
    int streak = 0;  ///< How many chunks had been taken in a row when this was, with it.
    int waiters = 0;
    bool is_done = false;
    StoredChunk chunk;
    std::exception_ptr failure;
  };

  // The caller of these holds the mutex.
  std::shared_ptr<Entry> request(std::int64_t number);
  void start_thread();
  void drop_oldest();
  std::shared_ptr<Entry> next_to_fetch();

  void work();

  std::int64_t count_;
  std::int64_t depth_;
  Fetch fetch_;
  std::atomic<bool> guesses_ = true;
  std::atomic<bool> is_closing_ = false;

  std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable done_;
  std::unordered_map<std::int64_t, std::shared_ptr<Entry>> entries_;
  std::deque<std::shared_ptr<Entry>> queue_;
  std::int64_t clock_ = 0;
  std::size_t unfinished_ = 0;
  std::size_t working_ = 0;  ///< A thread ends when it has been idle for a while.
  std::vector<std::future<void>> threads_;
};

}  // namespace spotweld::io::zarr

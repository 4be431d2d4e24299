#include "runtime/io/zarr/reading/read_ahead.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "runtime/system/task_watch.h"

namespace spotweld::io::zarr {

ReadAhead::ReadAhead(std::int64_t count, std::int64_t depth, Fetch fetch)
    : count_(count), depth_(depth), fetch_(std::move(fetch)) {}

ReadAhead::~ReadAhead() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  queued_.notify_all();
  threads_.clear();
}

void ReadAhead::expect(std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  request(number);
}

StoredChunk ReadAhead::take(std::int64_t number) {
  constexpr int kLongestStreak = 6;
  constexpr std::chrono::milliseconds kBetweenPolls(10);
  std::unique_lock lock(mutex_);
  const auto before = entries_.find(number - 1);
  const int streak = std::min(before == entries_.end() ? 1 : before->second->streak + 1, kLongestStreak);
  const std::shared_ptr<Entry> entry = request(number);
  entry->streak = streak;
  ++entry->waiters;
  // None, 3, 15, 63 and so on. Readers in several places share the requests that may be under way.
  const std::int64_t ahead = guesses_ ? std::min((std::int64_t{1} << 2 * (streak - 1)) - 1, depth_) : 0;
  for (std::int64_t next = number + 1; next <= number + ahead && next < count_; ++next) {
    if (!entries_.contains(next) && std::cmp_less_equal(unfinished_, depth_)) request(next);
  }
  while (!done_.wait_for(lock, kBetweenPolls, [&] { return entry->is_done; })) {
    lock.unlock();
    ir::poll(runtime::task_watch());
    lock.lock();
  }
  if (--entry->waiters == 0 && !guesses_) entries_.erase(number);
  if (entry->failure) std::rethrow_exception(entry->failure);
  return entry->chunk;
}

std::shared_ptr<ReadAhead::Entry> ReadAhead::request(std::int64_t number) {
  if (const auto found = entries_.find(number); found != entries_.end()) {
    found->second->last_use = ++clock_;
    return found->second;
  }
  if (working_ <= unfinished_ && std::cmp_less(working_, depth_)) start_thread();
  drop_oldest();
  auto entry = std::make_shared<Entry>(Entry{.number = number, .last_use = ++clock_});
  entries_.emplace(number, entry);
  queue_.push_back(entry);
  ++unfinished_;
  queued_.notify_one();
  return entry;
}

void ReadAhead::start_thread() try {
  std::erase_if(threads_, [](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  threads_.reserve(threads_.size() + 1);
  threads_.push_back(std::async(std::launch::async, [this] { work(); }));
  ++working_;
} catch (const std::system_error& error) {
  if (working_ == 0) throw Error(ErrorCode::out_of_memory, "reading a URL", error.what());
}

// Chunks that have been taken go before those that are yet to be, but for the latest few.
void ReadAhead::drop_oldest() {
  const std::int64_t capacity = 3 * depth_ + 2;
  const auto age = [&](const Entry& entry) { return (clock_ - entry.last_use) * (entry.streak > 0 ? 4 : 1); };
  while (std::ssize(entries_) >= capacity) {
    const Entry* oldest = nullptr;
    for (const auto& [number, entry] : entries_) {
      if (entry->is_done && (oldest == nullptr || age(*entry) > age(*oldest))) oldest = entry.get();
    }
    if (oldest == nullptr) return;
    entries_.erase(std::int64_t{oldest->number});
  }
}

std::shared_ptr<ReadAhead::Entry> ReadAhead::next_to_fetch() {
  auto next = std::ranges::find_if(queue_, [](const auto& entry) { return entry->waiters > 0; });
  if (next == queue_.end()) next = queue_.begin();
  std::shared_ptr<Entry> entry = std::move(*next);
  queue_.erase(next);
  return entry;
}

void ReadAhead::work() {
  constexpr std::chrono::milliseconds kLongestIdle(250);
  const Control control{.cancelled = &is_closing_};
  std::unique_lock lock(mutex_);
  while (true) {
    if (!queued_.wait_for(lock, kLongestIdle, [this] { return is_closing_ || !queue_.empty(); }) ||
        is_closing_)
      break;
    const std::shared_ptr<Entry> entry = next_to_fetch();
    lock.unlock();
    try {
      const ir::Watch watch(control);
      entry->chunk = fetch_(entry->number);
    } catch (...) {
      entry->failure = std::current_exception();
    }
    lock.lock();
    entry->is_done = true;
    --unfinished_;
    done_.notify_all();
  }
  --working_;
}

}  // namespace spotweld::io::zarr

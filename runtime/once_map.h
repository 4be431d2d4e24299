#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

namespace spotweld::runtime {

/// Values that are made when first asked for, once, however many threads ask. A value whose making threw is
/// tried again by the next caller.
template <class Key, class Value>
class OnceMap {
 public:
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) {
    Entry& entry = find(key);
    const std::lock_guard lock(entry.mutex);
    if (entry.value == nullptr) entry.value = make();
    entry.is_made = true;
    return entry.value;
  }

  /// Whether `get` would neither make the value nor wait for it.
  bool is_made(const Key& key) { return find(key).is_made; }

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Value> value;
    std::atomic<bool> is_made = false;
  };

  Entry& find(const Key& key) {
    const std::lock_guard lock(mutex_);
    return entries_[key];
  }

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace spotweld::runtime

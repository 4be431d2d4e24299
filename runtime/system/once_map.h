#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "ir/core/checkpoints.h"
#include "ir/interpreter/watch.h"
#include "runtime/system/await.h"
#include "runtime/system/fork.h"

namespace spotweld::runtime {

/// Values that are made when first asked for, once, however many threads ask. A value whose making threw is
/// tried again by the next caller. With a `weak_ptr` as `Held`, a value lasts only while someone uses it.
template <class Key, class Value, class Held = std::shared_ptr<const Value>>
class OnceMap {
 public:
  using Pointer = std::shared_ptr<const Value>;

  /// `make` runs under a `Mutex`. The `watch` may stop it while it visits nodes, or stop the wait for it.
  template <class Make>
  Pointer get(const Key& key, const Make& make, const ir::Watch* watch = ir::Watch::current()) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<Entry>& slot = entries_[key];
    if (slot == nullptr) slot = std::make_shared<Entry>();
    slot->last_use = ++uses_;
    if (Pointer value = held(slot)) return value;

    const std::shared_ptr<Entry> entry = slot;
    lock.unlock();
    std::unique_lock making(entry->making, std::defer_lock);
    watch == nullptr ? making.lock() : await([&] { return making.try_lock(); }, [&] { watch->check(); });
    lock.lock();
    if (Pointer value = held(entry)) return value;
    lock.unlock();
    Pointer value;
    const auto work = [&] { value = make(); };
    watch == nullptr ? work() : ir::with_checkpoints([&] { watch->check(); }, work);
    lock.lock();
    entry->value = value;
    return value;
  }

  /// Whether `get` would neither make the value nor wait for it.
  bool is_made(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found != entries_.end() && held(found->second) != nullptr;
  }

  /// The values that are made.
  std::vector<Pointer> values() {
    std::vector<Pointer> all;
    const std::lock_guard lock(mutex_);
    for (const auto& [key, entry] : entries_) {
      if (Pointer value = held(entry)) all.push_back(std::move(value));
    }
    return all;
  }

  /// Forgets the keys that have no value, and that no thread is making one for.
  void prune() {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_,
                  [](const auto& pair) { return pair.second.use_count() <= 1 && !has_value(pair.second); });
  }

  /// Forgets the values that were used longest ago, until the sizes of the others add up to `limit` at most.
  /// Gives that sum.
  template <class Size>
  std::int64_t keep_within(std::int64_t limit, const Size& size_of) {
    struct Item {
      Entry* entry;
      std::int64_t size;
      Pointer forgotten;  ///< Destroyed once the lock is released.
    };
    std::vector<Item> items;
    const std::lock_guard lock(mutex_);
    std::int64_t total = 0;
    for (const auto& [key, entry] : entries_) {
      if (has_value(entry)) total += items.emplace_back(Item{entry.get(), size_of(*entry->value)}).size;
    }
    if (total > limit) std::ranges::sort(items, {}, [](const Item& item) { return item.entry->last_use; });
    for (auto item = items.begin(); total > limit; total -= item++->size)
      item->forgotten.swap(item->entry->value);
    return total;
  }

 private:
  struct Entry {
    Mutex making;
    Held value;  ///< The map's mutex guards this and the next.
    std::uint64_t last_use = 0;
  };

  static bool has_value(const std::shared_ptr<Entry>& entry) {
    return entry != nullptr && entry->value.use_count() > 0;
  }

  static Pointer held(const std::shared_ptr<Entry>& entry) {
    return entry == nullptr ? nullptr : std::weak_ptr<const Value>(entry->value).lock();
  }

  Mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace spotweld::runtime

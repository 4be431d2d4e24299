#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace spotweld::jobs::loader {

// These take memory of any alignment. Any byte but 0 is a true bool.

template <class T>
T item_at(const std::byte* items, std::int64_t index) {
  if constexpr (std::is_same_v<T, bool>) return items[index] != std::byte{0};
  T item;
  std::memcpy(&item, items + index * sizeof(T), sizeof(T));
  return item;
}

template <class T>
void set_item(std::byte* items, std::int64_t index, T item) {
  std::memcpy(items + index * sizeof(T), &item, sizeof(T));
}

}  // namespace spotweld::jobs::loader

#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>

#include <spotweld/value.h>

namespace spotweld {
namespace detail {

/// Walks a range by its `operator[]`.
template <class Range>
class IndexIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = typename Range::value_type;
  using difference_type = std::ptrdiff_t;
  using reference = value_type;
  using pointer = void;

  IndexIterator() = default;
  IndexIterator(const Range* range, std::size_t index) : range_(range), index_(index) {}

  value_type operator*() const { return (*range_)[index_]; }
  value_type operator[](difference_type steps) const { return *(*this + steps); }

  IndexIterator operator+(difference_type steps) const {
    return {range_, index_ + static_cast<std::size_t>(steps)};
  }
  IndexIterator operator-(difference_type steps) const { return *this + -steps; }
  friend IndexIterator operator+(difference_type steps, const IndexIterator& from) { return from + steps; }
  difference_type operator-(const IndexIterator& other) const {
    return static_cast<difference_type>(index_ - other.index_);
  }
  IndexIterator& operator+=(difference_type steps) { return *this = *this + steps; }
  IndexIterator& operator-=(difference_type steps) { return *this = *this - steps; }
  IndexIterator& operator++() { return *this += 1; }
  IndexIterator& operator--() { return *this -= 1; }
  IndexIterator operator++(int) { return std::exchange(*this, *this + 1); }
  IndexIterator operator--(int) { return std::exchange(*this, *this - 1); }
  auto operator<=>(const IndexIterator&) const = default;

 private:
  const Range* range_ = nullptr;
  std::size_t index_ = 0;
};

}  // namespace detail

/// An evaluated vector. It shares the ownership of its memory. One of scalars is a contiguous range; any
/// other is stored as columns, and puts each element together as it is read, so its iterators last only as
/// long as this very object.
template <class T>
class Vec {
 public:
  using value_type = T;
  using const_iterator = std::conditional_t<ScalarType<T>, const T*, detail::IndexIterator<Vec>>;
  using iterator = const_iterator;

  // Moving copies, since it would otherwise leave a size and a pointer with no owner.
  Vec(const Vec&) = default;
  Vec& operator=(const Vec&) = default;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* data() const
    requires ScalarType<T>
  {
    return data_;
  }

  decltype(auto) operator[](std::size_t index) const {
    if constexpr (ScalarType<T>) {
      return data_[index];
    } else {
      return Codec<T>::decode(value_[static_cast<std::int64_t>(index)]);
    }
  }

  [[nodiscard]] const_iterator begin() const { return at(0); }
  [[nodiscard]] const_iterator end() const { return at(size_); }

  /// Of a vector of tuples, the vector of one field, with no copy.
  template <std::size_t kField>
  [[nodiscard]] auto column() const {
    return value_.column(kField).template as<Vec<std::tuple_element_t<kField, T>>>();
  }

  [[nodiscard]] const Value& value() const { return value_; }
  bool operator==(const Vec& other) const { return std::ranges::equal(*this, other); }

 private:
  friend struct Codec<Vec>;

  explicit Vec(Value value) : value_(std::move(value)), size_(static_cast<std::size_t>(value_.size())) {
    if constexpr (ScalarType<T>) data_ = static_cast<const T*>(value_.data());
  }

  [[nodiscard]] const_iterator at(std::size_t index) const {
    if constexpr (ScalarType<T>) {
      return data_ + index;
    } else {
      return {this, index};
    }
  }

  Value value_;
  std::size_t size_;
  const T* data_ = nullptr;
};

/// An evaluated dictionary: a range of (key, value) tuples, with the keys as first seen.
template <class K, class V>
class Dict {
 public:
  using key_type = K;
  using mapped_type = V;
  using value_type = std::tuple<K, V>;
  using const_iterator = typename Vec<value_type>::const_iterator;
  using iterator = const_iterator;

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] const_iterator begin() const { return entries_.begin(); }
  [[nodiscard]] const_iterator end() const { return entries_.end(); }
  [[nodiscard]] const Vec<value_type>& entries() const { return entries_; }

  [[nodiscard]] bool contains(const K& key) const { return value_.find(Codec<K>::encode(key)).has_value(); }
  [[nodiscard]] std::optional<V> find(const K& key) const {
    const std::optional<Value> found = value_.find(Codec<K>::encode(key));
    return found ? std::optional<V>(std::in_place, Codec<V>::decode(*found)) : std::nullopt;
  }

  [[nodiscard]] const Value& value() const { return value_; }

 private:
  friend struct Codec<Dict>;

  explicit Dict(Value value) : value_(std::move(value)), entries_(value_.entries().as<Vec<value_type>>()) {}

  Value value_;
  Vec<value_type> entries_;
};

/// Evaluated positions, stored as i32 where they fit and otherwise as i64.
class Indices {
 public:
  using value_type = std::int64_t;
  using const_iterator = detail::IndexIterator<Indices>;
  using iterator = const_iterator;

  /// `value` is a packed vec[i32] or vec[i64].
  explicit Indices(Value value)
      : value_(std::move(value)), data_(value_.data()), kind_(value_.type().element().scalar()) {}

  [[nodiscard]] ScalarKind kind() const { return kind_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(value_.size()); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  std::int64_t operator[](std::size_t index) const {
    return kind_ == ScalarKind::i32 ? static_cast<const std::int32_t*>(data_)[index]
                                    : static_cast<const std::int64_t*>(data_)[index];
  }

  [[nodiscard]] const_iterator begin() const { return {this, 0}; }
  [[nodiscard]] const_iterator end() const { return {this, size()}; }
  [[nodiscard]] const Value& value() const { return value_; }
  bool operator==(const Indices& other) const { return std::ranges::equal(*this, other); }

 private:
  Value value_;
  const void* data_;
  ScalarKind kind_;
};

}  // namespace spotweld

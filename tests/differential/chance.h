#pragma once

#include <random>
#include <vector>

#include "ir/value.h"

namespace spotweld::testing {

/// Random choices, types and data. The same on every standard library.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : random_(seed) {}

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(limit));
  }
  bool one_in(int count) { return below(count) == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  ScalarKind kind();
  ScalarKind integer_kind();
  Type flat_type();
  Type type(int depth);

  /// Often small, and sometimes an extreme, a NaN or a negative zero.
  ir::Scalar scalar(ScalarKind kind);
  /// Its inner vectors are short and skewed.
  ir::Value value(const Type& type);
  /// Split in odd places, and with some chunks read backward.
  ir::Vector vector(const Type& element, std::int64_t length);

 private:
  std::mt19937_64 random_;
};

}  // namespace spotweld::testing

#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "ir/data/value.h"
#include "ir/ops/numbers/wide.h"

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

  /// Chooses the few logical types that `flat_type` and `logical_type` then give. At first there are none.
  void choose_logical_types();
  [[nodiscard]] bool has_logical_types() const { return !logical_types_.empty(); }
  Type logical_type() { return pick(logical_types_); }

  ScalarKind kind();
  ScalarKind integer_kind();
  Type flat_type();
  /// Any type that can be a key, with vectors nested up to `depth`.
  Type type(int depth);

  /// Often small, and sometimes an extreme, a NaN or a negative zero.
  ir::Scalar scalar(ScalarKind kind);
  /// UTF-8, from so few letters that strings often share their parts.
  std::string text();
  /// Its inner vectors are short and skewed, and there is garbage under its nulls.
  ir::Value value(const Type& type);
  /// Split in odd places. Some chunks are strided, unaligned, read backward, or have wide offsets.
  ir::Vector vector(const Type& element, std::int64_t length);

 private:
  Type structure(std::vector<Type> fields);
  ir::ops::Int128 count(ir::ops::Int128 least, ir::ops::Int128 most, ir::ops::Int128 step);
  ir::Value logical_value(const Type& type);

  std::mt19937_64 random_;
  std::vector<Type> logical_types_;
  int awkward_one_in_ = 8;  ///< It varies by vector, or the least of every long one would be NaN.
};

}  // namespace spotweld::testing

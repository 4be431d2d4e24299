#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "bindings/duckdb/compiled.h"

namespace spotweld::duckdb {

/// What lies in DuckDB's memory for each group of an aggregate. DuckDB moves it as bytes.
class Group {
 public:
  /// Null until the group is given a row.
  [[nodiscard]] Compiled* compiled() const { return compiled_; }
  /// Gives it the state of no rows. The caller counts it among the program's groups.
  void begin(Compiled& program);
  void end();

  /// If the program keeps only totals.
  std::uint64_t* totals() { return totals(compiled_->empty_totals().size()); }
  /// The same for a caller that knows how many words they have.
  std::uint64_t* totals(std::size_t words) {
    return words <= words_.size() ? words_.data() : outside<std::uint64_t>();
  }
  /// If it keeps more.
  AggregateState& state() { return *outside<AggregateState>(); }

 private:
  template <class T>
  [[nodiscard]] T* outside() const {
    return std::bit_cast<T*>(words_[0]);
  }

  Compiled* compiled_ = nullptr;
  /// The totals if they fit, as those of a sum or a mean do. Otherwise the first is an owning pointer.
  std::array<std::uint64_t, 3> words_{};
};

}  // namespace spotweld::duckdb

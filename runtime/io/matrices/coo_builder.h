#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include <spotweld/formats.h>

#include "runtime/io/files/array_builder.h"

namespace spotweld::io {

struct Position {
  std::int64_t row = 0;
  std::int64_t column = 0;
};

/// The positions of a matrix's entries, stored in the index type that `CooMatrix` promises.
class CooBuilder {
 public:
  CooBuilder(std::int64_t row_count, std::int64_t column_count)
      : row_count_(row_count),
        column_count_(column_count),
        is_narrow_(std::max(row_count, column_count) <= std::numeric_limits<std::int32_t>::max()) {}

  /// Requires a position inside the shape.
  void append(Position position) {
    if (is_narrow_) {
      rows_.append(static_cast<std::int32_t>(position.row));
      columns_.append(static_cast<std::int32_t>(position.column));
    } else {
      rows_.append(position.row);
      columns_.append(position.column);
    }
    ++size_;
  }

  /// Requires the same shape.
  void append_all(const CooBuilder& other) {
    rows_.append_all(other.rows_);
    columns_.append_all(other.columns_);
    size_ += other.size_;
  }

  [[nodiscard]] Position at(std::int64_t entry) const {
    if (is_narrow_) return {rows_.at<std::int32_t>(entry), columns_.at<std::int32_t>(entry)};
    return {rows_.at<std::int64_t>(entry), columns_.at<std::int64_t>(entry)};
  }

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// `values` has one element for each position.
  [[nodiscard]] CooMatrix finish(DenseArray values) && {
    const ScalarKind kind = is_narrow_ ? ScalarKind::i32 : ScalarKind::i64;
    return {row_count_, column_count_, std::move(rows_).finish(kind, {size_}),
            std::move(columns_).finish(kind, {size_}), std::move(values)};
  }

 private:
  std::int64_t row_count_;
  std::int64_t column_count_;
  bool is_narrow_;
  std::int64_t size_ = 0;
  ArrayBuilder rows_;
  ArrayBuilder columns_;
};

}  // namespace spotweld::io

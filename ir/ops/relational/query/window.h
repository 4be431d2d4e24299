#pragma once

// SQL's window functions.

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops/relational/query/measure.h"

namespace spotweld::ir::ops {

/// The rows around the current one that a function sees. The default is SQL's.
struct Frame {
  /// In a frame of `range`, a row's peers are in or out together, and each bound is 0 or none.
  enum class Unit : std::uint8_t { range, rows };

  Unit unit = Unit::range;
  std::optional<std::int64_t> start;    ///< From the current row: negative precedes, and none is unbounded.
  std::optional<std::int64_t> end = 0;  ///< Included.
};

struct WindowFunction {
  enum class Kind : std::uint8_t {
    row_number,  ///< An i64 from 1, as are the next two.
    rank,
    dense_rank,
    percent_rank,  ///< An f64, as is the next.
    cume_dist,
    ntile,  ///< (buckets), an i64 from 1.
    lag,    ///< (value, offset = 1, fallback = null)
    lead,
    first_value,  ///< (value), in the frame, as are the rest.
    last_value,
    nth_value,  ///< (value, n), from 1.
    aggregate
  };

  Kind kind = Kind::row_number;
  Exprs arguments;
  Measure measure;  ///< Of an aggregate, which has its arguments there.
  Frame frame;
};

struct Window {
  Exprs partition;
  std::vector<SortKey> order;
  std::vector<WindowFunction> functions;
};

}  // namespace spotweld::ir::ops

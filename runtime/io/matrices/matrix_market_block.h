#pragma once

#include <cstdint>
#include <string>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/line_reader.h"
#include "runtime/io/matrices/coo_builder.h"
#include "runtime/io/matrices/matrix_market_header.h"

namespace spotweld::io {

/// The entries on some lines of a Matrix Market file.
struct ParsedBlock {
  CooBuilder positions;  ///< Empty in the array form, where they follow from all the lines before.
  ArrayBuilder values;   ///< Of i64 for an integer field, and otherwise f64.
  std::int64_t count = 0;
};

/// Fails at the first line that is bad, or that holds an entry beyond the first `most`.
[[nodiscard]] ParsedBlock parse_block(const std::string& file, const MatrixMarketHeader& header,
                                      const TextBlock& block, std::int64_t most);

}  // namespace spotweld::io

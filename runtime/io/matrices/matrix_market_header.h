#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/io/files/line_reader.h"

namespace spotweld::io {

enum class Layout : std::uint8_t { coordinate, array };
enum class Field : std::uint8_t { real, integer, pattern };
enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric };

/// What the banner and the size line of a Matrix Market file say.
struct MatrixMarketHeader {
  Layout layout = Layout::coordinate;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  std::int64_t row_count = 0;
  std::int64_t column_count = 0;
  std::int64_t entry_count = 0;  ///< The lines of data that should follow.
};

/// Reads up to and including the size line.
[[nodiscard]] MatrixMarketHeader read_matrix_market_header(LineReader& lines);

/// Whether nothing but white space and a comment is left of a line.
[[nodiscard]] bool is_blank_or_comment(std::string_view text);

/// The next line that holds data.
[[nodiscard]] std::optional<std::string_view> next_data_line(LineReader& lines);

}  // namespace spotweld::io

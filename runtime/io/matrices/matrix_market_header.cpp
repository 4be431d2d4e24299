#include "runtime/io/matrices/matrix_market_header.h"

#include <array>
#include <string>

#include <fmt/core.h>

#include "runtime/io/files/words.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

constexpr std::string_view kBannerHint =
    "\n  hint: a Matrix Market file starts like '%%MatrixMarket matrix coordinate real general'";

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

// Returns the rest of the banner, in lower case.
std::string find_banner(LineReader& lines) {
  while (const auto line = lines.next()) {
    std::string_view rest = *line;
    const std::string first = lower_case(take_word(rest));
    // printf turns "%%" into "%", and files written that way are common.
    if (first == "%%matrixmarket" || first == "%matrixmarket") return lower_case(rest);
    if (is_blank_or_comment(*line)) continue;
    lines.fail(fmt::format("expected a banner, but found {}{}", excerpt(*line), kBannerHint));
  }
  fail(lines.name(),
       fmt::format("the file {}{}", lines.line_number() == 0 ? "is empty" : "has no banner", kBannerHint));
}

[[noreturn]] void refuse_word(const LineReader& lines, std::string_view word, std::string_view expected) {
  lines.fail(
      fmt::format("the banner has {} where it needs {}", word.empty() ? "nothing" : excerpt(word), expected));
}

Layout parse_layout(const LineReader& lines, std::string_view word) {
  if (word == "coordinate") return Layout::coordinate;
  if (word == "array") return Layout::array;
  refuse_word(lines, word, "coordinate or array");
}

Field parse_field(const LineReader& lines, std::string_view word) {
  if (word == "real" || word == "double") return Field::real;
  if (word == "integer" || word == "unsigned-integer") return Field::integer;
  if (word == "pattern") return Field::pattern;
  if (word == "complex") lines.fail("complex matrices are not supported", ErrorCode::unsupported);
  refuse_word(lines, word, "real, double, integer or pattern");
}

Symmetry parse_symmetry(const LineReader& lines, std::string_view word) {
  if (word == "general") return Symmetry::general;
  if (word == "symmetric" || word == "hermitian") return Symmetry::symmetric;
  if (word == "skew-symmetric") return Symmetry::skew_symmetric;
  refuse_word(lines, word, "general, symmetric, skew-symmetric or hermitian");
}

MatrixMarketHeader read_banner(LineReader& lines) {
  const std::string banner = find_banner(lines);
  std::string_view rest = banner;
  if (const std::string_view object = take_word(rest); object != "matrix")
    refuse_word(lines, object, "matrix");
  MatrixMarketHeader header;
  header.layout = parse_layout(lines, take_word(rest));
  header.field = parse_field(lines, take_word(rest));
  header.symmetry = parse_symmetry(lines, take_word(rest));
  if (header.layout == Layout::array && header.field == Field::pattern) {
    lines.fail("a pattern needs the coordinate form, not array");
  }
  return header;
}

// Rows, columns and, in the coordinate form, entries.
std::array<std::int64_t, 3> read_sizes(LineReader& lines, Layout layout) {
  const auto line = next_data_line(lines);
  if (!line) lines.fail("the file ends before the line of sizes");
  const bool has_entries = layout == Layout::coordinate;
  std::array<std::int64_t, 3> sizes{};
  std::string_view rest = *line;
  bool is_valid = true;
  for (std::int64_t& size : std::span(sizes).first(has_entries ? 3 : 2)) {
    size = parse_integer(take_word(rest)).value_or(-1);
    is_valid &= size >= 0;
  }
  if (is_valid && is_blank_or_comment(rest)) return sizes;
  lines.fail(fmt::format("expected the numbers of {}, but found {}",
                         has_entries ? "rows, columns and entries" : "rows and columns", excerpt(*line)));
}

std::int64_t count_array_entries(const LineReader& lines, const MatrixMarketHeader& header) {
  std::int64_t cells = 0;
  if (__builtin_mul_overflow(header.row_count, header.column_count, &cells)) {
    lines.fail(fmt::format("an array of {} x {} is too large", header.row_count, header.column_count));
  }
  if (header.symmetry == Symmetry::general) return cells;
  const std::int64_t below_diagonal = (cells - header.row_count) / 2;
  return header.symmetry == Symmetry::symmetric ? below_diagonal + header.row_count : below_diagonal;
}

}  // namespace

MatrixMarketHeader read_matrix_market_header(LineReader& lines) {
  MatrixMarketHeader header = read_banner(lines);
  const auto [rows, columns, entries] = read_sizes(lines, header.layout);
  if (header.symmetry != Symmetry::general && rows != columns) {
    lines.fail(fmt::format("a matrix with symmetry must be square, but this is {} x {}", rows, columns));
  }
  header.row_count = rows;
  header.column_count = columns;
  header.entry_count = header.layout == Layout::array ? count_array_entries(lines, header) : entries;
  return header;
}

bool is_blank_or_comment(std::string_view text) {
  skip_spaces(text);
  return text.empty() || text.front() == '%' || text.front() == '#';
}

std::optional<std::string_view> next_data_line(LineReader& lines) {
  while (const auto line = lines.next()) {
    if (!is_blank_or_comment(*line)) return line;
  }
  return std::nullopt;
}

}  // namespace spotweld::io

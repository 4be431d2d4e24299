#include "runtime/formats/matrix_market.h"

#include <limits>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

#include "runtime/formats/coo_builder.h"
#include "runtime/formats/failure.h"
#include "runtime/formats/matrix_market_header.h"
#include "runtime/formats/words.h"

namespace spotweld::formats {
namespace {

// Reads the lines after the header, with values of type `Value`.
template <class Value>
class EntryReader {
 public:
  EntryReader(LineReader& lines, const MatrixMarketHeader& header)
      : lines_(lines),
        header_(header),
        positions_(header.row_count, header.column_count),
        next_cell_{first_stored_row(0), 0} {}

  CooMatrix read() && {
    for (std::int64_t entry = 0; entry < header_.entry_count; ++entry) {
      const auto line = next_data_line(lines_);
      if (!line) lines_.fail(fmt::format("the file ends after {} of {} entries", entry, header_.entry_count));
      read_entry(*line);
    }
    if (next_data_line(lines_)) {
      lines_.fail(fmt::format("more entries than the {} that the header declares", header_.entry_count));
    }
    if (header_.symmetry != Symmetry::general) append_mirror_images();
    DenseArray values = std::move(values_).finish(kind_of<Value>, {positions_.size()});
    return std::move(positions_).finish(std::move(values));
  }

 private:
  void read_entry(std::string_view rest) {
    const bool is_array = header_.layout == Layout::array;
    const Position position = is_array ? take_cell() : take_position(rest);
    const Value value = header_.field == Field::pattern ? 1 : take_value(rest);
    if (!rest.empty() && !is_blank_or_comment(rest)) refuse_surplus(take_word(rest));
    if (!is_array || value != 0) append(position, value);
  }

  void append(Position position, Value value) {
    positions_.append(position);
    values_.append(value);
  }

  // An array runs down each column, and with symmetry holds only the lower triangle.
  Position take_cell() {
    const Position cell = next_cell_;
    if (++next_cell_.row == header_.row_count)
      next_cell_ = {first_stored_row(cell.column + 1), cell.column + 1};
    return cell;
  }

  std::int64_t first_stored_row(std::int64_t column) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::symmetric ? column : column + 1;
  }

  Position take_position(std::string_view& rest) const {
    return {take_index(rest, "row", header_.row_count), take_index(rest, "column", header_.column_count)};
  }

  std::int64_t take_index(std::string_view& rest, std::string_view axis, std::int64_t extent) const {
    const std::string_view word = take_word(rest);
    const auto index = parse_integer(word);
    if (!index) refuse_number(axis, word, "an integer");
    if (*index < 1 || *index > extent) refuse_index(axis, *index, extent);
    return *index - 1;
  }

  Value take_value(std::string_view& rest) const {
    const std::string_view word = take_word(rest);
    if constexpr (std::is_floating_point_v<Value>) {
      const auto value = parse_real(word);
      if (!value) refuse_number("value", word, "a number");
      return *value;
    } else {
      const auto value = parse_integer(word);
      if (!value) refuse_number("value", word, "a 64-bit integer, which the banner promises");
      if (header_.symmetry == Symmetry::skew_symmetric && *value == std::numeric_limits<Value>::min()) {
        refuse_number("value", word, "one whose negation fits in 64 bits");
      }
      return *value;
    }
  }

  void append_mirror_images() {
    const std::int64_t stored = positions_.size();
    for (std::int64_t entry = 0; entry < stored; ++entry) {
      const auto [row, column] = positions_.at(entry);
      if (row == column) continue;
      const auto value = values_.at<Value>(entry);
      append({column, row}, header_.symmetry == Symmetry::skew_symmetric ? -value : value);
    }
  }

  [[noreturn]] void refuse_number(std::string_view role, std::string_view word,
                                  std::string_view expected) const {
    if (word.empty()) lines_.fail(fmt::format("the entry has no {}", role));
    const bool has_comma = word.find(',') != std::string_view::npos;
    lines_.fail(
        fmt::format("the {} {} is not {}{}", role, excerpt(word), expected,
                    has_comma ? "\n  hint: put spaces between numbers, and a point before decimals" : ""));
  }

  [[noreturn]] void refuse_index(std::string_view axis, std::int64_t index, std::int64_t extent) const {
    lines_.fail(fmt::format("{} {} is outside 1..{}{}", axis, index, extent,
                            index == 0 ? "\n  hint: Matrix Market counts from 1" : ""),
                ErrorCode::out_of_range);
  }

  [[noreturn]] void refuse_surplus(std::string_view word) const {
    const bool is_pattern = header_.field == Field::pattern;
    lines_.fail(fmt::format("unexpected {} after the entry{}", excerpt(word),
                            is_pattern ? "\n  hint: the banner says pattern, which has no values" : ""));
  }

  LineReader& lines_;
  const MatrixMarketHeader header_;
  CooBuilder positions_;
  ArrayBuilder values_;
  Position next_cell_;
};

}  // namespace

CooMatrix parse_matrix_market(InputFile& input) {
  LineReader lines(input);
  const MatrixMarketHeader header = read_matrix_market_header(lines);
  if (header.field == Field::integer) return EntryReader<std::int64_t>(lines, header).read();
  return EntryReader<double>(lines, header).read();
}

}  // namespace spotweld::formats

spotweld::CooMatrix spotweld::read_matrix_market(const std::filesystem::path& path) {
  return formats::naming_memory_failure(path.string(), [&] {
    formats::InputFile input(path);
    return formats::parse_matrix_market(input);
  });
}

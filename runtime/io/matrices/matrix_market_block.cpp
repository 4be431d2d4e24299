#include "runtime/io/matrices/matrix_market_block.h"

#include <limits>
#include <string_view>
#include <type_traits>

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include "runtime/io/files/words.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

template <class Value>
class BlockParser {
 public:
  BlockParser(const std::string& file, const MatrixMarketHeader& header) : file_(file), header_(header) {}

  ParsedBlock parse(const TextBlock& block, std::int64_t most) {
    ParsedBlock parsed{{header_.row_count, header_.column_count}};
    line_number_ = block.first_line;
    for (std::string_view text = block.text; !text.empty(); ++line_number_) {
      if (parsed.count < most && take_plain_entry(text, parsed)) continue;
      std::string_view rest = text.substr(0, text.find('\n'));
      text.remove_prefix(rest.size() + 1);
      if (is_blank_or_comment(rest)) continue;
      if (parsed.count++ == most)
        refuse(fmt::format("more entries than the {} that the header declares", header_.entry_count));
      if (header_.layout == Layout::coordinate) parsed.positions.append(take_position(rest));
      parsed.values.append(header_.field == Field::pattern ? Value{1} : take_value(rest));
      if (!rest.empty() && !is_blank_or_comment(rest)) refuse_surplus(take_word(rest));
    }
    return parsed;
  }

 private:
  // Most files have nothing but "row column value", with single spaces, and that takes one pass over the
  // bytes.
  bool take_plain_entry(std::string_view& text, ParsedBlock& parsed) const {
    if (header_.layout != Layout::coordinate) return false;
    const char* next = text.data();  // Each line ends with a newline, which ends every number.
    const auto take_digits = [&](char separator) -> std::int64_t {
      const char* first = next;
      std::uint64_t number = 0;
      for (; *next >= '0' && *next <= '9'; ++next) number = 10 * number + (*next - '0');
      if (next == first || next - first > std::numeric_limits<std::int64_t>::digits10 || *next != separator)
        return -1;
      ++next;
      return static_cast<std::int64_t>(number);
    };
    const bool is_pattern = header_.field == Field::pattern;
    const std::int64_t row = take_digits(' ');
    if (row < 1 || row > header_.row_count) return false;
    const std::int64_t column = take_digits(is_pattern ? '\n' : ' ');
    if (column < 1 || column > header_.column_count) return false;
    Value value = 1;
    if constexpr (std::is_integral_v<Value>) {
      value = take_digits('\n');
      if (value < 0) return false;
    } else if (!is_pattern) {
      if (*next == '\n') return false;
      const auto [stop, error] = fast_float::from_chars(next, text.data() + text.size(), value);
      if (error != std::errc() || *stop != '\n') return false;
      next = stop + 1;
    }
    ++parsed.count;
    parsed.positions.append({row - 1, column - 1});
    parsed.values.append(value);
    text.remove_prefix(next - text.data());
    return true;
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

  [[noreturn]] void refuse_number(std::string_view role, std::string_view word,
                                  std::string_view expected) const {
    if (word.empty()) refuse(fmt::format("the entry has no {}", role));
    const bool has_comma = word.find(',') != std::string_view::npos;
    refuse(fmt::format("the {} {} is not {}{}", role, excerpt(word), expected,
                       has_comma ? "\n  hint: put spaces between numbers, and a point before decimals" : ""));
  }

  [[noreturn]] void refuse_index(std::string_view axis, std::int64_t index, std::int64_t extent) const {
    refuse(fmt::format("{} {} is outside 1..{}{}", axis, index, extent,
                       index == 0 ? "\n  hint: Matrix Market counts from 1" : ""),
           ErrorCode::out_of_range);
  }

  [[noreturn]] void refuse_surplus(std::string_view word) const {
    const bool is_pattern = header_.field == Field::pattern;
    refuse(fmt::format("unexpected {} after the entry{}", excerpt(word),
                       is_pattern ? "\n  hint: the banner says pattern, which has no values" : ""));
  }

  [[noreturn]] void refuse(const std::string& message, ErrorCode code = ErrorCode::invalid_value) const {
    fail_at_line(file_, line_number_, message, code);
  }

  const std::string& file_;
  const MatrixMarketHeader header_;
  std::int64_t line_number_ = 0;
};

}  // namespace

ParsedBlock parse_block(const std::string& file, const MatrixMarketHeader& header, const TextBlock& block,
                        std::int64_t most) {
  if (header.field == Field::integer) return BlockParser<std::int64_t>(file, header).parse(block, most);
  return BlockParser<double>(file, header).parse(block, most);
}

}  // namespace spotweld::io

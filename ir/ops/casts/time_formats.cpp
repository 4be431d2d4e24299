// Times to and from text in a format of C's strftime.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/casts/time_text.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/letter_case.h"
#include "ir/ops/strings/strings.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/date_parts.h"

namespace spotweld::ir::ops {
namespace {
namespace time_formats {

using Words = std::span<const std::string_view>;

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});
constexpr auto kDayNames = std::to_array<std::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});
constexpr int kShortName = 3;

/// The codes that stand for others, as in C's own locale.
constexpr std::pair<char, std::string_view> kShorthands[] = {{'c', "%a %b %e %H:%M:%S %Y"},
                                                             {'D', "%m/%d/%y"},
                                                             {'F', "%Y-%m-%d"},
                                                             {'h', "%b"},
                                                             {'n', "\n"},
                                                             {'r', "%I:%M:%S %p"},
                                                             {'R', "%H:%M"},
                                                             {'t', "\t"},
                                                             {'T', "%H:%M:%S"},
                                                             {'x', "%m/%d/%y"},
                                                             {'X', "%H:%M:%S"}};
/// The codes that a time of day has.
constexpr std::string_view kClockCodes = "HIklMSfp";

struct Item {
  char letter;
  bool is_code = false;
  bool is_padded = true;
};

[[noreturn]] void refuse_code(std::string_view operation, char letter,
                              std::string_view why = "is not supported") {
  const std::string code = letter > ' ' && letter < 0x7F ? fmt::format("the code %{}", letter) : "a code";
  throw Error(ErrorCode::invalid_value, std::string(operation),
              fmt::format("{} in the format {}", code, why));
}

std::vector<Item> items_of(std::string_view operation, std::string_view format, const Type& type) {
  std::vector<Item> items;
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%') {
      items.push_back({format[i]});
      continue;
    }
    const bool is_padded = !format.substr(i).starts_with("%-");
    i += is_padded ? 1 : 2;
    if (i >= format.size()) refuse_code(operation, '\0', "has no letter");
    const char letter = format[i];
    const auto* shorthand = std::ranges::find(kShorthands, letter, &std::pair<char, std::string_view>::first);
    if (shorthand != std::end(kShorthands)) {
      for (const Item& item : items_of(operation, shorthand->second, type)) items.push_back(item);
    } else if (letter != '%' && !has_calendar(type) && kClockCodes.find(letter) == std::string_view::npos) {
      refuse_code(operation, letter, "does not suit a time of day");
    } else {
      items.push_back({letter, letter != '%', is_padded});
    }
  }
  return items;
}

Expr name_at(Words names, const Expr& index) {
  std::string all;
  std::vector<std::int64_t> starts = {0};
  for (const std::string_view name : names) starts.push_back(std::ssize(all += name));
  const Expr table = input_of(std::move(starts));
  return bytes_between(bytes_input(all), lookup(table, index), lookup(table, index + 1));
}

class Formatter {
 public:
  explicit Formatter(Expr time) : time_(std::move(time)), clock_(read_clock(attempt_, time_)) {}

  Expr format(std::span<const Item> items) {
    for (const Item& item : items) {
      if (item.is_code)
        write(item);
      else
        writer_.text({&item.letter, 1});
    }
    return attempt_.finish("strftime", as_string(writer_.finish()));
  }

 private:
  Expr part(DatePart which) { return date_part(attempt_, time_, clock_, which); }

  void write_name(Words names, const Expr& index, bool is_short) {
    const Expr name = name_at(names, index);
    writer_.bytes(is_short ? slice(name, integer(0), integer(kShortName)) : name);
  }

  void write_number(const Item& item, const Expr& number, int width) {
    Exprs digits = decimal_digits(number, width);
    if (item.is_padded && std::string_view("ekl").find(item.letter) != std::string_view::npos) {
      writer_.byte(if_else(digits[0] == 0, literal(std::uint8_t{' '}), digits[0] + '0'));
      digits.erase(digits.begin());
    }
    writer_.significant_digits(digits, item.is_padded ? static_cast<int>(digits.size()) : 1);
  }

  void write_offset() {
    const Expr minutes = unary(UnaryOp::abs, *clock_.offset) / 60;
    writer_.byte(if_else(*clock_.offset < 0, literal(std::uint8_t{'-'}), literal(std::uint8_t{'+'})));
    writer_.digits(decimal_digits(minutes / 60 * 100 + minutes % 60, 4));
  }

  void write(const Item& item) {
    using enum DatePart;
    const std::string& zone = time_.type().logical().zone;
    const auto write_year = [&](DatePart which) {
      writer_.number(part(which), year_digits(time_.type()), item.is_padded ? 4 : 1);
    };
    // clang-format off
    switch (item.letter) {
      case 'Y': return write_year(year);
      case 'G': return write_year(iso_year);
      case 'y': return write_number(item, unary(UnaryOp::abs, part(year)) % 100, 2);
      case 'g': return write_number(item, unary(UnaryOp::abs, part(iso_year)) % 100, 2);
      case 'C': return writer_.number(part(year) / 100, year_digits(time_.type()) - 2, 2);
      case 'm': return write_number(item, part(month), 2);
      case 'b': case 'B': return write_name(kMonthNames, part(month) - 1, item.letter == 'b');
      case 'd': case 'e': return write_number(item, part(day), 2);
      case 'j': return write_number(item, part(day_of_year), 3);
      case 'a': case 'A': return write_name(kDayNames, part(day_of_week), item.letter == 'a');
      case 'w': return write_number(item, part(day_of_week), 1);
      case 'u': return write_number(item, part(iso_day_of_week), 1);
      case 'U': return write_number(item, part(sunday_week), 2);
      case 'W': return write_number(item, part(monday_week), 2);
      case 'V': return write_number(item, part(iso_week), 2);
      case 'H': case 'k': return write_number(item, part(hour), 2);
      case 'I': case 'l': return write_number(item, (part(hour) + 11) % 12 + 1, 2);
      case 'p': return writer_.bytes(slice(bytes_input("AMPM"), one_if(part(hour) >= 12) * 2, integer(2)));
      case 'M': return write_number(item, part(minute), 2);
      case 'S': return write_number(item, part(second), 2);
      case 'f': return write_number(item, part(microsecond), 6);
      case 's': return writer_.number(part(epoch), 19);
      case 'z': return zone.empty() ? void() : write_offset();
      case 'Z': return writer_.text(zone);
      default: refuse_code("strftime", item.letter);
    }
    // clang-format on
  }

  Attempt attempt_;
  TextWriter writer_;
  Expr time_;
  WallClock clock_;
};

class Parser {
 public:
  explicit Parser(const Expr& bytes) : reader_(bytes) {}

  Parsed parse(std::span<const Item> items, const Type& type) {
    reader_.skip_while(is_space);
    for (const Item& item : items) {
      if (item.is_code)
        read(item.letter);
      else if (item.letter == ' ' || (item.letter >= '\t' && item.letter <= '\r'))
        reader_.skip_while(is_space);
      else
        reader_.expect(reader_.accept(item.letter));
    }
    reader_.skip_while(is_space);
    reader_.expect(reader_.is_at_end() & fields_.is_date());
    if (day_of_year_) {
      reader_.expect(*day_of_year_ <= one_if(leaps(fields_.year)) + 365);
      fields_.month = integer(1);
      fields_.day = *day_of_year_;
    }
    const Expr hour = has_twelve_hours_ ? hour_ % 12 + one_if(is_afternoon_) * 12 : hour_;
    fields_.seconds = (hour * 60 + minute_) * 60 + second_;
    const auto [time, fits] = fields_.as_type(type);
    return {time, fits & reader_.is_sound()};
  }

 private:
  Expr number(int digits, int least, int most) {
    const Expr found = reader_.number(1, digits);
    reader_.expect((found >= least) & (found <= most));
    return found;
  }

  // Its position. The first three letters tell, and the rest may follow.
  Expr name(Words names) {
    const auto small = [&](int ahead) { return cast(ScalarKind::i64, reader_.peek(ahead) | ' '); };
    const Expr key = small(0) << 16 | small(1) << 8 | small(2);
    Expr found = integer(0);
    for (std::int64_t place = 1; const std::string_view one : names)
      found = found + one_if(key == ((one[0] | ' ') << 16 | one[1] << 8 | one[2])) * place++;
    reader_.expect(reader_.accept_if(found > 0, integer(kShortName)));
    const Expr index = max(found - 1, 0);
    const Expr ending = bytes_from(name_at(names, index), integer(kShortName));
    const Expr next = slice(reader_.bytes(), reader_.position(), length(ending));
    reader_.accept_if(has_prefix(folded_bytes(next, Case::ascii), ending), length(ending));
    return index;
  }

  void read(char letter) {
    if (letter == 'e' || letter == 'k' || letter == 'l') reader_.accept(' ');
    has_twelve_hours_ = has_twelve_hours_ || letter == 'I' || letter == 'l';
    // clang-format off
    switch (letter) {
      case 'Y': fields_.year = reader_.number(1, 4); break;
      case 'y': fields_.year = (reader_.number(1, 2) + 31) % 100 + 1'969; break;
      case 'm': fields_.month = reader_.number(1, 2); break;
      case 'b': case 'B': fields_.month = name(kMonthNames) + 1; break;
      case 'd': case 'e': fields_.day = reader_.number(1, 2); break;
      case 'j': day_of_year_ = number(3, 1, 366); break;
      case 'a': case 'A': name(kDayNames); break;
      case 'H': case 'k': hour_ = number(2, 0, 23); break;
      case 'I': case 'l': hour_ = number(2, 1, 12); break;
      case 'p': read_half_of_day(); break;
      case 'M': minute_ = number(2, 0, 59); break;
      case 'S': second_ = number(2, 0, 59); break;
      case 'f': reader_.expect(is_digit(reader_.peek())); fields_.nanoseconds = reader_.nanoseconds(); break;
      case 'z': fields_.offset = read_offset(reader_); fields_.has_offset = literal(true); break;
      default: refuse_code("strptime", letter);
    }
    // clang-format on
  }

  void read_half_of_day() {
    is_afternoon_ = (reader_.peek() | ' ') == 'p';
    reader_.expect(reader_.accept_any("AaPp"));
    reader_.expect(reader_.accept_any("Mm"));
  }

  TextReader reader_;
  TimeFields fields_;
  std::optional<Expr> day_of_year_;
  Expr hour_ = integer(0);
  Expr minute_ = integer(0);
  Expr second_ = integer(0);
  Expr is_afternoon_ = literal(false);
  bool has_twelve_hours_ = false;
};

Expr format_time(const Expr& time, const Expr& format) {
  const Type& type = time.type().non_null();
  expect_clock("strftime", type, false);
  const std::string spelled = expect_constant_text("strftime", "the format", format);
  string_constant(spelled);  // Which refuses a literal that is not UTF-8.
  const std::vector<Item> items = items_of("strftime", spelled, type);
  return propagate_nulls({time}, [&](const Exprs& one) { return Formatter(one[0]).format(items); });
}

Expr parse_time(const Call& a) {
  const Type& type = *a.type;
  expect_clock("strptime", type, false);
  const std::string format = expect_constant_text("strptime", "the format", a[1]);
  const std::vector<Item> items = items_of("strptime", format, type);
  const auto is_offset = [](const Item& item) { return item.is_code && item.letter == 'z'; };
  if (type.is(LogicalKind::timestamp) && type.logical().zone.empty() && std::ranges::any_of(items, is_offset))
    refuse_code("strptime", 'z', "needs a timestamp that has a zone");
  return with_bytes("strptime", {a[0]}, [&](const Exprs& bytes) {
    const auto [time, is_sound] = Parser(bytes[0]).parse(items, type);
    if (a.chooses("mismatch", "null")) return valid_when(time, is_sound);
    const std::string message =
        fmt::format("{{text 0}} is no {} in the format '{}'", type.to_string(), format);
    return require_quoting(is_sound, time, {ErrorCode::invalid_value, "strptime", message}, bytes[0]);
  });
}

}  // namespace time_formats
}  // namespace

void declare_time_formats(Operations& operations) {
  operations.add("strftime(t, format)", "A date or a time as text, in a constant format with C's codes",
                 time_formats::format_time);
  operations.add("strptime[T](s, format, mismatch: error|null)",
                 "The date or the time that `s` spells in that format", time_formats::parse_time);
}

}  // namespace spotweld::ir::ops

#include "ir/ops/casts/time_text.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "ir/core/logical_type.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/intervals.h"
#include "ir/ops/time/times.h"
#include "ir/ops/time/zones.h"

namespace spotweld::ir::ops {
namespace {
namespace time_text {

int fraction_digits_of(TimeUnit unit) {
  return 3 * (static_cast<int>(unit) - static_cast<int>(TimeUnit::second));
}

void write_after(TextWriter& writer, std::string_view separator, const Expr& two_digits) {
  writer.text(separator);
  writer.digits(decimal_digits(two_digits, 2));
}

// The year before 1 is 1 BC.
void write_date(TextWriter& writer, const CivilDate& date, int most_digits) {
  const Expr year = cast(ScalarKind::i64, date.year);
  writer.significant_digits(decimal_digits(max(year, integer(1) - year), most_digits), 4);
  write_after(writer, "-", date.month);
  write_after(writer, "-", date.day);
  writer.text_when(year < 1, " (BC)");
}

void write_clock(TextWriter& writer, const WallClock& clock, int hour_digits) {
  const Expr seconds = cast(ScalarKind::u64, clock.seconds());
  writer.significant_digits(decimal_digits(seconds / 3'600, hour_digits), 2);
  write_after(writer, ":", seconds / 60 % 60);
  write_after(writer, ":", seconds % 60);
  writer.fraction_digits(decimal_digits(clock.fraction(clock.unit), fraction_digits_of(clock.unit)));
}

void write_offset(TextWriter& writer, const Expr& offset) {
  const Expr size = cast(ScalarKind::u32, unary(UnaryOp::abs, offset));
  TextWriter whole;
  whole.byte(if_else(offset < 0, literal(std::uint8_t{'-'}), literal(std::uint8_t{'+'})));
  write_after(whole, "", size / 3'600);
  write_after(whole, ":", size / 60 % 60);
  write_after(whole, ":", size % 60);
  writer.bytes(
      slice(whole.finish(), integer(0), (one_if(size % 3'600 != 0) + one_if(size % 60 != 0) + 1) * 3));
}

Expr interval_to_text(const Expr& span) {
  constexpr int kCountDigits = 10;
  WideArithmetic math;
  const auto [months, days, ticks] = parts_of_interval(math, span);
  TextWriter writer;
  const auto write_count = [&](const Expr& count, std::string_view unit) {
    TextWriter part;
    part.number(count, kCountDigits);
    part.text(unit);
    part.bytes(bytes_from(bytes_input("s "), one_if(unary(UnaryOp::abs, count) == 1)));
    writer.when(count != 0, part);
  };
  write_count(months / 12, " year");
  write_count(months % 12, " month");
  write_count(days, " day");
  TextWriter time;
  time.text_when(ticks < 0, "-");
  write_clock(time, {integer(0), unary(UnaryOp::abs, ticks), span.type().logical().unit, {}}, kCountDigits);
  time.text(" ");
  writer.when((ticks != 0) | ((months | days) == 0), time);
  const Expr spaced = writer.finish();
  return math.in(slice(spaced, integer(0), length(spaced) - 1));
}

// It may be 24:00:00.
void read_time_of_day(TextReader& reader, TimeFields& fields) {
  const Expr hour = reader.number(1, 2);
  reader.expect(reader.accept(':'));
  const Expr minute = reader.number(1, 2);
  Expr second = integer(0);
  reader.when(reader.accept(':'), [&] {
    second = reader.number(1, 2);
    reader.when(reader.accept('.'), [&] { fields.nanoseconds = reader.nanoseconds(); });
  });
  fields.seconds = (hour * 60 + minute) * 60 + second;
  reader.expect((max(minute, second) < 60) &
                (fields.seconds + one_if(fields.nanoseconds > 0) <= kSecondsInDay));
  const Expr sign = reader.peek();
  fields.has_offset = (sign == 'Z') | (sign == '+') | (sign == '-');
  reader.when(fields.has_offset, [&] { fields.offset = read_offset(reader); });
}

Expr packed(const TimeFields& fields, const Expr& is_sound) {
  return tuple({fields.year, fields.month, fields.day, fields.seconds, fields.nanoseconds, fields.offset,
                fields.has_offset, is_sound});
}

Expr read_any_instant(const Expr& bytes) {
  constexpr int kMostYearDigits = 12;
  TextReader reader(bytes);
  TimeFields fields;
  reader.skip_while(is_space);
  const Expr sign = integer(1) - one_if(reader.accept('-')) * 2;
  const Expr year = sign * reader.number(1, kMostYearDigits);
  const Expr separator = reader.peek();
  reader.expect(reader.accept_any("-/\\ "));
  fields.month = reader.number(1, 2);
  reader.expect(reader.accept_if(reader.peek() == separator));
  fields.day = reader.number(1, 2);
  const Expr is_bc = reader.accept_word(" (bc)");
  reader.expect((year > 0) | is_not(is_bc));
  fields.year = year + (integer(1) - year * 2) * one_if(is_bc);
  const Expr has_mark = reader.accept('T');
  const Expr spaces = reader.skip_while(is_space);
  reader.when(has_mark | ((spaces > 0) & is_not(reader.is_at_end())),
              [&] { read_time_of_day(reader, fields); });
  reader.skip_while(is_space);
  return packed(fields, reader.is_sound() & reader.is_at_end());
}

// 2024-02-29, and perhaps 12:30:00 after it, with up to eight digits more. Each field has a fixed place.
Parsed read_plain_instant(const Expr& bytes, bool may_have_clock) {
  const auto has = [](const Expr& word, int place, char byte) {
    return cast(ScalarKind::u8, word >> 8 * place) == byte;
  };
  const Expr size = length(bytes);
  const Expr first = first_word(bytes);
  const Expr second = word_from(bytes, integer(8));
  const Parsed date =
      digits_in_word((first & 0xFFFF'FFFF) | (first >> 8 & 0xFFFF'0000'0000) | second << 48, integer(8));
  const Expr is_date = date.is_sound & has(first, 4, '-') & has(first, 7, '-');
  const Expr day = cast(ScalarKind::u32, date.value);
  const auto wide = [](const Expr& x) { return cast(ScalarKind::i64, x); };
  TimeFields fields{wide(day / 10'000), wide(day / 100 % 100), wide(day % 100)};
  if (!may_have_clock) return {packed(fields, literal(true)), is_date & (size == 10)};

  const Expr third = word_from(bytes, integer(11));
  const Parsed clock =
      digits_in_word((third & 0xFFFF) | (third >> 8 & 0xFFFF'0000) | (third >> 16 & 0xFFFF'0000'0000),
                     one_if(size > 10) * 6);
  const Expr time = cast(ScalarKind::u32, clock.value);
  const Expr is_clock = clock.is_sound & (has(second, 2, ' ') | has(second, 2, 'T')) & has(third, 2, ':') &
                        has(third, 5, ':') & (time < 240'000) & (time % 10'000 < 6'000) & (time % 100 < 60);
  fields.seconds = wide(time / 10'000 * 3'600 + time / 100 % 100 * 60 + time % 100);
  // Zeros stand for the digits that are not there.
  const Expr half_shift = cast(ScalarKind::u64, max(size - 20, 0) * 4);
  const Expr zeros = literal(std::uint64_t{0x3030'3030'3030'3030}) << half_shift << half_shift;
  const Parsed fraction = digits_in_word(word_from(bytes, integer(20)) | zeros, integer(8));
  fields.nanoseconds = fraction.value * 10;
  const Expr ends_well =
      (size == 19) | ((byte_at(bytes, integer(19)) == '.') & (size <= 28) & fraction.is_sound);
  return {packed(fields, literal(true)), is_date & ((size == 10) | (is_clock & ends_well))};
}

}  // namespace time_text
}  // namespace

int year_digits(const Type& type) {
  const TimeUnit unit = type.logical().unit;
  if (type.is(LogicalKind::date)) return 7;
  return unit == TimeUnit::nanosecond    ? 4
         : unit == TimeUnit::microsecond ? 6
         : unit >= TimeUnit::second      ? 12
                                         : 17;
}

Expr read_offset(TextReader& reader) {
  Expr seconds = integer(0);
  reader.when(is_not(reader.accept('Z')), [&] {
    reader.expect((reader.peek() == '+') | (reader.peek() == '-'));
    const Expr sign = integer(1) - one_if(reader.accept_sign()) * 2;
    Expr size = reader.number(2, 2);
    reader.expect(size < 24);
    for (int part = 0; part < 2; ++part) {
      const Expr has_colon = reader.accept(':');
      reader.when(has_colon | is_digit(reader.peek()), [&] {
        const Expr sixtieths = reader.number(2, 2);
        reader.expect(sixtieths < 60);
        size = size * 60 + sixtieths;
      });
    }
    seconds = sign * size;
  });
  return seconds;
}

Expr TimeFields::is_date() const {
  return (month >= 1) & (month <= 12) & (day >= 1) & (day <= length_of_month(year, month));
}

Parsed TimeFields::as_type(const Type& type) const {
  Attempt attempt;
  const Expr days = day_number(attempt, year, month, day);
  const TimeUnit unit = std::max(type.logical().unit, TimeUnit::second);
  const Expr ticks =
      seconds * ticks_in(TimeUnit::second, unit) + nanoseconds / ticks_in(unit, TimeUnit::nanosecond);
  Expr time = days;
  if (type.is(LogicalKind::time)) {
    time = as(type.with_origin({}), cast(stored_type(type).scalar(), ticks));
  } else {
    const Expr reading = attempt.name(days * kSecondsInDay + seconds);
    const Expr usual = TimeZone(type.logical().zone).offset_of_local(attempt, reading);
    time = time_at(
        attempt,
        {days, attempt.name(ticks), unit, attempt.name(usual + (offset - usual) * one_if(has_offset))}, type);
  }
  const Expr fitting = attempt.finish("cast", time, OnOverflow::null);
  return {payload(fitting), is_valid(fitting)};
}

Expr time_to_text(const Expr& time) {
  const Type& type = time.type();
  if (type.is(LogicalKind::interval)) return time_text::interval_to_text(time);
  Attempt attempt;
  if (type.is(LogicalKind::duration)) {
    const Type span = Type::interval(std::max(type.logical().unit, TimeUnit::microsecond));
    return attempt.finish("cast", time_to_text(convert_time(attempt, time, span).value()));
  }
  const WallClock clock = read_clock(attempt, time);
  TextWriter writer;
  if (has_calendar(type)) time_text::write_date(writer, civil_date(attempt, clock.day), year_digits(type));
  if (type.is(LogicalKind::timestamp)) writer.text(" ");
  if (!type.is(LogicalKind::date)) time_text::write_clock(writer, clock, 2);
  if (!type.logical().zone.empty()) time_text::write_offset(writer, *clock.offset);
  return attempt.in(writer.finish());
}

Parsed time_from_text(const Expr& bytes, const Type& type) {
  if (type.is(LogicalKind::time)) {
    TextReader reader(bytes);
    TimeFields fields;
    reader.skip_while(is_space);
    time_text::read_time_of_day(reader, fields);
    reader.skip_while(is_space);
    return {fields.as_type(type).value, reader.is_sound() & reader.is_at_end()};
  }
  const auto [plain, is_plain] = time_text::read_plain_instant(bytes, type.is(LogicalKind::timestamp));
  const Expr found = if_else(is_plain, plain, time_text::read_any_instant(bytes));
  const TimeFields fields{found[0], found[1], found[2], found[3], found[4], found[5], found[6]};
  const auto [time, fits] = fields.as_type(type);
  return {time, found[7] & fields.is_date() & fits};
}

}  // namespace spotweld::ir::ops

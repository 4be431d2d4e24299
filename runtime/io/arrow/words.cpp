#include "runtime/io/arrow/words.h"

#include "ir/core/logical_type.h"
#include "ir/ops/numbers/attempt.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/time/calendar.h"
#include "ir/ops/time/intervals.h"

namespace spotweld::arrow {
namespace {

using namespace ir;
using enum ScalarKind;

constexpr std::int64_t kMillisecondsInDay = 86'400'000;
constexpr std::int64_t kMicrosecondsInMillisecond = 1'000;

// A UUID's bytes come first digit first.
Expr with_bytes_reversed(const Expr& words) {
  Names names;
  const Expr both = names("words", words);
  Exprs reversed;
  for (std::size_t i = 0; i < 2; ++i) {
    Expr word = names("word", both[i]);
    for (const auto& [bits, mask] :
         {std::pair(8, 0x00FF'00FF'00FF'00FF), std::pair(16, 0x0000'FFFF'0000'FFFF)})
      word = names("word", ((word & mask) << bits) | ((word >> bits) & mask));
    reversed.push_back((word << 32) | (word >> 32));
  }
  return names.in(tuple(reversed));
}

Expr read_decimal(const Field& field, const Type& type, const Expr& given, const std::string& place) {
  ops::WideArithmetic math;
  const Expr words = math.name(given);
  const bool is_wide = !stored_type(type).is_scalar();
  const Expr units = field.words.empty() ? math.resized(words, false)
                                         : math.resized(math.name(tuple({words[0], words[1]})), is_wide);
  const Expr value = math.name(as(type, units));
  Expr fits = ops::is_well_formed(value);
  for (std::size_t i = is_wide ? 2 : 1; i < field.words.size(); ++i)
    fits = fits & (words[i] == (is_wide ? units[kHighWord] : units) >> 63);
  return math.in(require(
      fits, value, {ErrorCode::invalid_value, place, "a value has more digits than " + type.to_string()}));
}

}  // namespace

Type words_type(const Field& field) {
  return field.words.empty() ? field.kind : Type::structure({field.words.begin(), field.words.end()});
}

// Engines give their 128-bit integers as decimals of 38 digits, though those have a few values more.
bool has_our_words(const Field& field) {
  const Type type = leaf_type(field, "");
  if (type.is(LogicalKind::decimal) && type.logical().precision < kMostDigits) return false;
  return !type.is(LogicalKind::uuid) && words_type(field) == erased(type);
}

Expr from_words(const Field& field, const Expr& words, const std::string& place) {
  const Type type = leaf_type(field, place);
  if (has_our_words(field)) return as(type, words);
  if (type.is(LogicalKind::decimal)) return read_decimal(field, type, words, place);
  if (type.is(LogicalKind::uuid)) return as(type, with_bytes_reversed(words));
  ops::Attempt attempt;
  const Expr x = attempt.name(words);
  if (type.is(LogicalKind::date)) {
    const Expr days =
        attempt.checked_narrow(ops::divide_floored(attempt, x, kMillisecondsInDay).quotient, i32);
    return attempt.finish(place, as(type, days));
  }
  const Expr none = constant(i32, 0);
  return attempt.in(as(type, field.format == "tiM"
                                 ? tuple({x, none, integer(0)})
                                 : tuple({none, x[0], cast(i64, x[1]) * kMicrosecondsInMillisecond})));
}

Expr to_words(const Field& field, const Expr& value, const std::string& place) {
  const Type& type = value.type();
  if (has_our_words(field) || type.is(LogicalKind::decimal)) return value;
  if (type.is(LogicalKind::uuid)) return with_bytes_reversed(as_stored(value));
  if (type.is(LogicalKind::date)) return cast(i64, as_stored(value)) * kMillisecondsInDay;
  ops::WideArithmetic math;
  const auto [months, days, ticks] = ops::parts_of_interval(math, value);
  const Failure lost{ErrorCode::overflow, place, "an interval has no equal in Arrow's " + describe(field)};
  if (field.format == "tiM") return math.in(require((days | ticks) == 0, cast(i32, months), lost));
  const Expr milliseconds = math.name(cast(i32, ticks / kMicrosecondsInMillisecond));
  const Expr fits = (months == 0) & (cast(i64, milliseconds) * kMicrosecondsInMillisecond == ticks);
  return math.in(require(fits, tuple({cast(i32, days), milliseconds}), lost));
}

}  // namespace spotweld::arrow

#include "ir/ops/scalar/notation.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <vector>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/numbers/wide.h"
#include "ir/ops/time/iso8601.h"
#include "spotweld/error.h"

namespace spotweld::ir::ops {
namespace {

Value computed(const Expr& constant) { return interpret(Lambda{{}, constant}, {}); }

template <class T>
std::optional<T> whole_text(std::string_view text, auto... base) {
  T number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return fault == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// A number as its digits, with no leading zero, times a power of ten.
struct Digits {
  bool is_negative = false;
  std::string digits;
  int exponent = 0;
};

std::optional<Digits> read_digits(std::string_view text) {
  Digits number{.is_negative = text.starts_with('-')};
  if (number.is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const auto exponent =
        whole_text<std::int16_t>(text.substr(mark + (text.substr(mark + 1).starts_with('+') ? 2 : 1)));
    if (!exponent) return std::nullopt;
    number.exponent = *exponent;
    text = text.substr(0, mark);
  }
  number.digits = text;
  if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    number.digits.erase(point, 1);
    number.exponent -= static_cast<int>(number.digits.size() - point);
  }
  if (number.digits.empty() || number.digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  return number;
}

std::optional<Value> parse_exact(std::string_view text, const Type& type) {
  std::optional<Digits> number = read_digits(text);
  if (!number) return std::nullopt;
  std::string& digits = number->digits;
  int zeros = digits.empty() ? 0 : number->exponent + type.logical().scale;
  for (; zeros < 0 && digits.ends_with('0'); ++zeros) digits.pop_back();
  if (zeros < 0 || std::ssize(digits) + zeros > kMostDigits + 1) return std::nullopt;
  digits.append(zeros, '0');
  const UInt128 most = type.is(LogicalKind::decimal) ? power_of_ten(type.logical().precision) - 1
                                                     : (UInt128{1} << 127U) - (number->is_negative ? 0 : 1);
  UInt128 size = 0;
  for (const char digit : digits) {
    if (size > most / 10) return std::nullopt;
    size = size * 10 + (digit - '0');
    if (size > most) return std::nullopt;
  }
  return from_int128(static_cast<Int128>(number->is_negative ? -size : size), form_of(type) != Form::scalars);
}

std::string format_exact(Int128 units, int scale) {
  std::string digits = fmt::format("{:0{}}", units < 0 ? -static_cast<UInt128>(units) : units, scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  return (units < 0 ? "-" : "") + digits;
}

std::optional<Value> parse_uuid(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  if (digits.size() != 32) return std::nullopt;
  const auto first = whole_text<std::uint64_t>(digits.substr(0, 16), 16);
  const auto last = whole_text<std::uint64_t>(digits.substr(16), 16);
  return first && last ? std::optional<Value>(Value::Fields{Scalar::of(*first), Scalar::of(*last)})
                       : std::nullopt;
}

std::string format_uuid(const Value::Fields& words) {
  std::string text = fmt::format("{:016x}{:016x}", words[0].scalar().bits, words[1].scalar().bits);
  for (const std::size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

std::optional<Value> parse_scalar(std::string_view text, ScalarKind kind) {
  return dispatch(kind, [&]<class T>(T) -> std::optional<Value> {
    if constexpr (std::is_same_v<T, bool>) {
      return text == "true" || text == "false" ? std::optional<Value>(Scalar::of(text == "true"))
                                               : std::nullopt;
    } else {
      const std::optional<T> number = whole_text<T>(text);
      return number ? std::optional<Value>(Scalar::of(*number)) : std::nullopt;
    }
  });
}

std::optional<Value> parse_half(std::string_view text) {
  const std::optional<double> number = whole_text<double>(text);
  if (!number) return std::nullopt;
  const Value half = computed(to_half(literal(*number)));
  const bool overflows = (half.integer() & kHalfMagnitude) == kHalfInfinity && !std::isinf(*number);
  return overflows ? std::nullopt : std::optional(half);
}

// With the fewest digits that read back as the same half.
std::string format_half(const Value& half) {
  constexpr int kDigitsOfHalf = 5;
  const auto number = computed(from_half(literals(half, Type::f16()))).scalar().as<float>();
  for (int digits = 1; digits <= kDigitsOfHalf && std::isfinite(number); ++digits) {
    const std::string text = fmt::format("{:.{}g}", number, digits);
    if (const std::optional<Value> back = parse_half(text); back && back->integer() == half.integer())
      return to_string(Scalar::of(whole_text<double>(text).value()));
  }
  return to_string(Scalar::of(number));
}

std::optional<Value> read_value(std::string_view text, const Type& type) {
  if (type.is_scalar()) return parse_scalar(text, type.scalar());
  if (type.is_string()) {
    if (text.empty()) return Vector(Chunk::empty(ScalarKind::u8));
    return Vector(
        Chunk::of(own_column(ScalarKind::u8, std::vector(text.begin(), text.end())), std::ssize(text)));
  }
  if (is_temporal(type)) return parse_time(text, type);
  if (type.is(LogicalKind::uuid)) return parse_uuid(text);
  if (type.is(LogicalKind::f16)) return parse_half(text);
  if (!type.is(LogicalKind::category)) return parse_exact(text, type);
  const std::vector<std::string>& categories = type.logical().categories;
  const auto found = std::ranges::find(categories, text);
  return found == categories.end()
             ? std::nullopt
             : std::optional<Value>(Scalar::of(static_cast<std::int32_t>(found - categories.begin())));
}

}  // namespace

std::string format_value(const Value& value, const Type& type) {
  expect_supported(type);
  if (type.is_scalar()) return to_string(value.scalar());
  if (type.is_string()) {
    std::string text;
    for (std::int64_t i = 0; i < value.vector().length(); ++i)
      text += value.vector().at(i).scalar().as<char>();
    return text;
  }
  if (is_temporal(type)) return format_time(value, type);
  if (type.is(LogicalKind::uuid)) return format_uuid(value.fields());
  if (type.is(LogicalKind::f16)) return format_half(value);
  if (!type.is(LogicalKind::category)) return format_exact(to_int128(value), type.logical().scale);
  const std::vector<std::string>& categories = type.logical().categories;
  if (value.integer() >= 0 && value.integer() < std::ssize(categories)) return categories[value.integer()];
  throw Error(ErrorCode::out_of_range, "enum",
              fmt::format("{} is no position in {}", value.integer(), type.to_string()));
}

Value parse_value(std::string_view text, const Type& type) {
  expect_supported(type);
  if (std::optional<Value> value = read_value(text, type)) return *value;
  const bool is_instant = type.is(LogicalKind::timestamp);
  throw Error(ErrorCode::invalid_value, "literal",
              fmt::format("'{}' is no value of {}{}", text, type.to_string(),
                          !is_instant                   ? ""
                          : type.logical().zone.empty() ? ", such as 2024-02-29T12:30:00"
                                                        : ", such as 2024-02-29T12:30:00Z"));
}

std::optional<Type> decimal_type_of(std::string_view text) {
  const std::optional<Digits> number = read_digits(text);
  if (!number) return std::nullopt;
  const int scale = std::max(-number->exponent, 0);
  const int length =
      number->digits.empty() ? 0 : static_cast<int>(number->digits.size()) + std::max(number->exponent, 0);
  const int precision = std::max({length, scale, 1});
  return precision <= kMostDigits ? std::optional(Type::decimal(precision, scale)) : std::nullopt;
}

}  // namespace spotweld::ir::ops

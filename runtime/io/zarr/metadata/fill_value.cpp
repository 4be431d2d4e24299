#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "ir/core/scalar.h"
#include "ir/data/leaves.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/numbers/half.h"
#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/system/unicode.h"

namespace spotweld::io::zarr {
namespace {

std::optional<std::string> decode_base64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  int count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    bits = bits << 6 | value;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// JSON's strings are valid UTF-8.
std::string to_utf32(std::string_view text, bool is_swapped) {
  std::u32string codes = *decode_utf8(text);
  for (char32_t& code : codes) code = is_swapped ? __builtin_bswap32(code) : code;
  return {reinterpret_cast<const char*>(codes.data()), codes.size() * sizeof(char32_t)};
}

std::string parse_text(const Json& value, const Field& field) {
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  std::optional item =
      field.form == Field::Form::utf32 ? to_utf32(text, field.is_swapped) : decode_base64(text);
  if (!item || std::ssize(*item) > field.width) reject("fill_value", value, "a text that fits an item");
  item->resize(field.width);
  return *item;
}

// `text` is "0x", and two digits for each byte of `kind`.
std::optional<ir::Scalar> parse_bits(const std::string& text, ScalarKind kind) {
  if (!text.starts_with("0x") || std::ssize(text) != 2 + 2 * size_of(kind)) return std::nullopt;
  ir::Scalar number{kind};
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data() + 2, end, number.bits, 16).ptr == end ? std::optional(number)
                                                                           : std::nullopt;
}

template <std::floating_point T>
std::optional<ir::Scalar> parse_number(const Json& value) {
  using Limits = std::numeric_limits<T>;
  if (value.is_number()) return ir::Scalar::of(value.get<T>());
  if (!value.is_string()) return std::nullopt;
  const auto text = value.get<std::string>();
  if (text == "NaN") return ir::Scalar::of(Limits::quiet_NaN());
  if (text == "Infinity") return ir::Scalar::of(Limits::infinity());
  if (text == "-Infinity") return ir::Scalar::of(-Limits::infinity());
  return parse_bits(text, kind_of<T>);
}

// Some writers give 0.0 for an integer, or 0 for a bool.
template <std::integral T>
std::optional<ir::Scalar> parse_number(const Json& value) {
  const auto exactly = [](auto number) -> std::optional<ir::Scalar> {
    const auto narrow = static_cast<T>(number);
    if (std::cmp_not_equal(+narrow, number)) return std::nullopt;
    return ir::Scalar::of(narrow);
  };
  if (value.is_boolean()) return exactly(+value.get<bool>());
  if (value.is_number_unsigned()) return exactly(value.get<std::uint64_t>());
  if (value.is_number_integer()) return exactly(value.get<std::int64_t>());
  if (!value.is_number()) return std::nullopt;
  const auto real = value.get<double>();
  if (real != std::trunc(real) || std::abs(real) > 0x1p53) return std::nullopt;
  return exactly(static_cast<std::int64_t>(real));
}

ir::Scalar computed(const ir::Expr& constant) { return ir::interpret(ir::Lambda{{}, constant}, {}).scalar(); }

std::optional<ir::Scalar> parse_item(const Json& value, const Field& field) {
  if (field.time && value == "NaT") return ir::Scalar::of(kNotATime);
  if (!field.type.is(LogicalKind::f16))
    return dispatch(field.kind, [&]<class T>(T) { return parse_number<T>(value); });
  if (const auto bits = value.is_string() ? parse_bits(value.get<std::string>(), field.kind) : std::nullopt)
    return bits;
  const std::optional<ir::Scalar> real = parse_number<double>(value);
  return real ? std::optional(computed(ir::ops::to_half(ir::literal(real->as<double>())))) : std::nullopt;
}

}  // namespace

std::optional<std::string> parse_fill(const Json& value, const Metadata& metadata) {
  const Field& field = metadata.fields.front();
  if (value.is_null()) return std::nullopt;
  // zarr-python 2 gave arrays of strings the fill value 0.
  if (field.form == Field::Form::utf8) return value.is_string() ? value.get<std::string>() : "";
  if (metadata.is_structured()) {
    auto item = value.is_string() ? decode_base64(value.get<std::string>()) : std::nullopt;
    if (!item || std::ssize(*item) != metadata.item_size())
      reject("fill_value", value, fmt::format("{} bytes in Base64", metadata.item_size()));
    return item;
  }
  if (field.form != Field::Form::number) return parse_text(value, field);
  const auto number = parse_item(value, field);
  if (!number) reject("fill_value", value, "a value of type " + field.type.to_string());
  std::string item(field.width, '\0');
  number->store(item.data());
  if (field.is_swapped) std::ranges::reverse(item);
  return item;
}

Json render_fill(const Metadata& metadata) {
  const Field& field = metadata.fields.front();
  ir::Scalar fill = ir::Scalar::load(field.kind, metadata.fill_item().data());
  if (field.type.is(LogicalKind::f16)) fill = computed(ir::ops::from_half(ir::literals(fill, field.type)));
  return dispatch(fill.kind, [&]<class T>(T) -> Json {
    const T number = fill.as<T>();
    if constexpr (std::floating_point<T>) {
      if (std::isnan(number)) return "NaN";
      if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
    }
    return number;
  });
}

}  // namespace spotweld::io::zarr

#include <algorithm>
#include <charconv>
#include <cmath>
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

// Some writers put a number in quotes.
template <class T>
std::optional<T> parse_quoted(const Json& value) {
  if (!value.is_string()) return std::nullopt;
  std::string_view text = value.get_ref<const std::string&>();
  if (text.starts_with('+')) text.remove_prefix(1);
  T number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  return fault == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

template <std::floating_point T>
std::optional<ir::Scalar> parse_number(const Json& value) {
  if (value.is_number()) return ir::Scalar::of(value.get<T>());
  if (value.is_boolean()) return ir::Scalar::of(static_cast<T>(value.get<bool>()));
  if (const auto number = parse_quoted<double>(value)) return ir::Scalar::of(static_cast<T>(*number));
  if (!value.is_string()) return std::nullopt;
  return parse_bits(value.get<std::string>(), kind_of<T>);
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
  if (const auto number = parse_quoted<std::int64_t>(value)) return exactly(*number);
  if (const auto number = parse_quoted<std::uint64_t>(value)) return exactly(*number);
  if (!value.is_number()) return std::nullopt;
  const auto real = value.get<double>();
  if (real != std::trunc(real) || real < -0x1p63 || real >= 0x1p64) return std::nullopt;
  return real < 0 ? exactly(static_cast<std::int64_t>(real)) : exactly(static_cast<std::uint64_t>(real));
}

ir::Scalar computed(const ir::Expr& constant) { return ir::interpret(ir::Lambda{{}, constant}, {}).scalar(); }

std::optional<ir::Scalar> parse_item(const Json& value, const Field& field) {
  if (field.time && value == "NaT") return ir::Scalar::of(kNotATime);
  if (field.kind == ScalarKind::boolean && value.is_number()) return ir::Scalar::of(value != 0);
  if (!field.type.is(LogicalKind::f16))
    return dispatch(field.kind, [&]<class T>(T) { return parse_number<T>(value); });
  if (const auto bits = value.is_string() ? parse_bits(value.get<std::string>(), field.kind) : std::nullopt)
    return bits;
  const std::optional<ir::Scalar> real = parse_number<double>(value);
  return real ? std::optional(computed(ir::ops::to_half(ir::literal(real->as<double>())))) : std::nullopt;
}

std::string parse_field_fill(const Json& value, const Field& field) {
  if (field.form != Field::Form::number) return parse_text(value, field);
  const auto number = parse_item(value, field);
  if (!number) reject("fill_value", value, "a value of type " + field.type.to_string());
  std::string item(field.width, '\0');
  number->store(item.data());
  if (field.is_swapped) std::ranges::reverse(item);
  return item;
}

}  // namespace

std::optional<std::string> parse_fill(const Json& value, const Metadata& metadata) {
  const Field& first = metadata.fields.front();
  if (value.is_null()) return std::nullopt;
  // zarr-python 2 gave arrays of strings the fill value 0.
  if (first.form == Field::Form::utf8) return value.is_string() ? value.get<std::string>() : "";
  if (!metadata.is_structured()) return parse_field_fill(value, first);
  if (value.is_object()) {
    std::string item;
    for (const Field& field : metadata.fields) {
      const auto found = value.find(field.name);
      item += found == value.end() ? std::string(field.width, '\0') : parse_field_fill(*found, field);
    }
    return item;
  }
  auto item = value.is_string() ? decode_base64(value.get<std::string>()) : std::nullopt;
  if (!item || std::ssize(*item) != metadata.item_size())
    reject("fill_value", value, fmt::format("{} bytes in Base64", metadata.item_size()));
  return item;
}

Json render_fill(const Metadata& metadata) {
  const Field& field = metadata.fields.front();
  if (field.form == Field::Form::utf8) return metadata.fill_item();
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

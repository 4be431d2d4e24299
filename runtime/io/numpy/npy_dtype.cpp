#include "runtime/io/numpy/npy_dtype.h"

#include <charconv>

#include <fmt/core.h>

#include "runtime/io/numpy/npy_header.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

char letter_of(ScalarKind kind) {
  if (kind == ScalarKind::boolean) return 'b';
  if (is_float(kind)) return 'f';
  return is_signed(kind) ? 'i' : 'u';
}

std::string_view without_byte_order(std::string_view name) {
  return name.find_first_of("<>|=") == 0 ? name.substr(1) : name;
}

// `unit` is empty, or such as "[10s]".
std::optional<TimeDtype> parse_time(char letter, std::string_view unit) {
  TimeDtype time{.is_duration = letter == 'm'};
  if (unit.empty()) return time;
  if (!unit.starts_with('[') || !unit.ends_with(']')) return std::nullopt;
  std::int32_t step = 1;
  const auto [name, fault] = std::from_chars(&unit[1], &unit.back(), step);
  if (fault == std::errc::result_out_of_range) return std::nullopt;
  time.unit.assign(name, &unit.back());
  time.step = step;
  return time;
}

std::string_view describe(std::string_view type) {
  if (type == "f2") return "float16";
  if (type == "f12" || type == "f16") return "long double";
  if (type.starts_with('c')) return "complex";
  if (type.starts_with('O')) return "pickled Python objects";
  if (type.starts_with('M')) return "datetime64";
  if (type.starts_with('m')) return "timedelta64";
  if (type.starts_with('U') || type.starts_with('S')) return "strings";
  return type.starts_with('V') ? "raw bytes" : "unknown";
}

}  // namespace

Dtype parse_dtype(const std::string& file, std::string_view name) {
  const std::string_view type = without_byte_order(name);
  if (type.empty()) refuse_dtype(file, name);
  Dtype dtype{.letter = type.front(), .is_swapped = name.starts_with(kNativeOrder == '<' ? '>' : '<')};
  const char* const end = type.data() + type.size();
  const std::string_view rest(std::from_chars(type.data() + 1, end, dtype.width).ptr, end);
  if ((dtype.letter == 'M' || dtype.letter == 'm') && dtype.width == 8)
    dtype.time = parse_time(dtype.letter, rest);
  if (dtype.width < 1 || (!rest.empty() && !dtype.time)) refuse_dtype(file, name);
  return dtype;
}

std::optional<ScalarKind> scalar_kind_of(const Dtype& dtype) {
  using enum ScalarKind;
  for (const ScalarKind kind : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    if (letter_of(kind) == dtype.letter && size_of(kind) == dtype.width) return kind;
  }
  return std::nullopt;
}

std::optional<Type> item_type_of(const Dtype& dtype) {
  if (dtype.time) return dtype.time->type();
  if (dtype.letter == 'f' && dtype.width == 2) return Type::f16();
  return scalar_kind_of(dtype);
}

std::string dtype_name(const Type& item) {
  if (item.is(LogicalKind::f16)) return fmt::format("{}f2", kNativeOrder);
  if (item.is_logical()) {
    const TimeDtype time = TimeDtype::of(item);
    return fmt::format("{}{}8[{}]", kNativeOrder, time.is_duration ? 'm' : 'M', time.unit);
  }
  const ScalarKind kind = item.scalar();
  return fmt::format("{}{}{}", size_of(kind) == 1 ? '|' : kNativeOrder, letter_of(kind), size_of(kind));
}

void refuse_dtype(const std::string& file, std::string_view name) {
  fail(file,
       fmt::format(
           "the dtype {} ({}) is not supported\n"
           "  hint: convert it with astype, numbers to bool, an integer, float32 or float64 and ids to str",
           excerpt(name), describe(without_byte_order(name))),
       ErrorCode::unsupported);
}

}  // namespace spotweld::io

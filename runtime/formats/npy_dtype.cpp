#include "runtime/formats/npy_dtype.h"

#include <charconv>

#include <fmt/core.h>

#include "runtime/formats/failure.h"
#include "runtime/formats/npy_header.h"

namespace spotweld::formats {
namespace {

char letter_of(ScalarKind kind) {
  if (kind == ScalarKind::boolean) return 'b';
  if (is_float(kind)) return 'f';
  return is_signed(kind) ? 'i' : 'u';
}

std::string_view without_byte_order(std::string_view name) {
  return name.find_first_of("<>|=") == 0 ? name.substr(1) : name;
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
  if (std::from_chars(type.data() + 1, end, dtype.width).ptr != end || dtype.width < 1)
    refuse_dtype(file, name);
  return dtype;
}

std::optional<ScalarKind> scalar_kind_of(const Dtype& dtype) {
  using enum ScalarKind;
  for (const ScalarKind kind : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    if (letter_of(kind) == dtype.letter && size_of(kind) == dtype.width) return kind;
  }
  return std::nullopt;
}

std::string dtype_name(ScalarKind kind) {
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

}  // namespace spotweld::formats

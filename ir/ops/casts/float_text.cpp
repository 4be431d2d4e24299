#include "ir/ops/casts/float_text.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <system_error>

#include <fast_float/fast_float.h>
#include <fmt/compile.h>

namespace spotweld::ir::ops {
namespace {
namespace float_text {

struct Bytes {
  const char* data;
  std::int64_t length;
};

template <class T>
struct Outcome {
  T value;
  bool is_sound;
};

// With the fewest digits that read back as the same float, and a point if there is no exponent.
template <class T>
void write(const T* number, Bytes* result) {
  thread_local std::array<char, 32> text;
  char* end = fmt::format_to(text.data(), FMT_COMPILE("{}"), *number);
  if (std::none_of(text.data(), end, [](char one) { return one == '.' || one > '9'; }))
    end = std::copy_n(".0", 2, end);
  *result = {text.data(), end - text.data()};
}

template <class T>
void read(const Bytes* bytes, Outcome<T>* result) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  std::string_view text(bytes->data, bytes->length);
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  const auto [stop, fault] = fast_float::from_chars(text.data(), end, result->value);
  result->is_sound = fault != std::errc::invalid_argument && stop == end;
}

Functions all() {
  using enum ScalarKind;
  const Type bytes = Type::vector(u8);
  return {{"spotweld_f32_to_text", {write<float>, {f32}, bytes}},
          {"spotweld_f64_to_text", {write<double>, {f64}, bytes}},
          {"spotweld_text_to_f32", {read<float>, {bytes}, Type::structure({f32, boolean})}},
          {"spotweld_text_to_f64", {read<double>, {bytes}, Type::structure({f64, boolean})}}};
}

}  // namespace float_text
}  // namespace

const Functions& float_text_functions() {
  static const Functions kFunctions = float_text::all();
  return kFunctions;
}

}  // namespace spotweld::ir::ops

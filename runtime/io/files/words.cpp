#include "runtime/io/files/words.h"

#include <cmath>
#include <string>

#include <fast_float/fast_float.h>

namespace spotweld::io {
namespace {

std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

std::optional<double> parse_c_real(std::string_view word) {
  double value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = fast_float::from_chars(word.data(), end, value);
  // A number out of range has become infinity or zero, as it does in SciPy.
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_real(std::string_view word) {
  word = without_plus(word);
  if (const auto value = parse_c_real(word)) return value;
  const std::size_t exponent = word.find_first_of("dD");
  if (exponent == std::string_view::npos) return std::nullopt;
  std::string respelled(word);
  respelled[exponent] = 'e';
  return parse_c_real(respelled);
}

std::optional<std::int64_t> parse_decorated_integer(std::string_view word) {
  const std::string_view digits = without_plus(word);
  std::int64_t whole = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), whole);
  const std::string_view rest = digits.substr(stop - digits.data());
  const bool only_zeros = rest.starts_with('.') && rest.find_first_not_of('0', 1) == std::string_view::npos;
  if (error == std::errc() && (rest.empty() || only_zeros)) return whole;

  // From 2^53 up, a double may be the rounded form of another integer.
  const auto real = parse_real(word);
  if (!real || std::trunc(*real) != *real || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

}  // namespace spotweld::io

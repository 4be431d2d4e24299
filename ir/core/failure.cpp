#include "ir/core/failure.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace spotweld::ir {
namespace {

// The codes that a program may give, in the order of `ErrorCode`.
constexpr auto kCodeNames =
    std::to_array<std::string_view>({"invalid_program", "type_mismatch", "invalid_value", "out_of_range",
                                     "missing_key", "division_by_zero", "overflow"});

bool replace_all(std::string& text, const std::string& from, const std::string& to) {
  bool found = false;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
    found = true;
  }
  return found;
}

// A length in bytes, and then the first bytes, eight to a detail with the low ones first.
std::string quoted_text(std::span<const Scalar> details) {
  const auto length = details[0].as<std::uint64_t>();
  std::string text;
  for (const Scalar& word : details.subspan(1)) {
    for (int shift = 0; shift < 64 && text.size() < length; shift += 8)
      text += static_cast<char>(word.as<std::uint64_t>() >> shift);
  }
  const bool is_cut = text.size() < length;
  // The cut may have split a character.
  while (is_cut && !text.empty() && (text.back() & 0xC0) == 0x80) text.pop_back();
  if (is_cut && !text.empty() && (text.back() & 0x80) != 0) text.pop_back();
  std::string shown = "'";
  for (const unsigned char byte : text)
    shown += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, byte);
  return shown + (is_cut ? "...'" : "'");
}

}  // namespace

void raise(const Failure& failure, std::span<const Scalar> details, std::optional<std::int64_t> position) {
  std::string message = failure.message;
  for (std::size_t i = 0; i < details.size(); ++i) {
    replace_all(message, "{" + std::to_string(i) + "}", to_string(details[i]));
  }
  const std::string place = std::to_string(position.value_or(0));
  if (!replace_all(message, "{position}", place) && position) {
    message.insert(std::min(message.find('\n'), message.size()), " (at element " + place + ")");
  }
  // Last, so that nothing in the user's text is taken for a placeholder.
  for (std::size_t i = 0; i < details.size(); ++i)
    replace_all(message, "{text " + std::to_string(i) + "}", quoted_text(details.subspan(i)));
  throw Error(failure.code, failure.operation, message, position);
}

std::string_view name_of(ErrorCode code) { return kCodeNames.at(static_cast<std::size_t>(code)); }

std::optional<ErrorCode> find_error_code(std::string_view name) {
  const auto* const found = std::ranges::find(kCodeNames, name);
  if (found == kCodeNames.end()) return std::nullopt;
  return static_cast<ErrorCode>(found - kCodeNames.begin());
}

namespace failures {

using enum ErrorCode;

Failure lookup() { return {out_of_range, "lookup", "index {0} is outside a vector of length {1}"}; }
Failure index() { return {out_of_range, "index", "{0} is outside an axis of length {1}"}; }
Failure division() { return {division_by_zero, "divide", "an integer is divided by zero"}; }
Failure slice() {
  return {out_of_range, "slice", "start {0} and size {1} do not suit a vector of length {2}"};
}
Failure zip() { return {invalid_value, "zip", "the lengths {0} and {1} differ"}; }
Failure range() { return {invalid_value, "rangeiter", "cannot step from {0} to {1} by {2}"}; }
Failure offsets() {
  return {invalid_value, "segments",
          "offset {0} follows {1}; offsets must never fall, and lie within 0..{2}"};
}
Failure no_offsets() {
  return {invalid_value, "segments", "there are no offsets; even no segments take one"};
}
Failure group_count() { return {invalid_value, "partitioner", "cannot make {0} groups"}; }
Failure key(std::string_view builder) {
  return {out_of_range, std::string(builder), "index {0} is outside a result of length {1}"};
}
Failure foreign_vector(std::string_view function) {
  return {invalid_value, "cudf " + std::string(function),
          "gave a vector with a negative length, or with no data"};
}

}  // namespace failures
}  // namespace spotweld::ir

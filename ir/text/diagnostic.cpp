#include "ir/text/diagnostic.h"

#include <algorithm>

#include <fmt/format.h>

#include <spotweld/error.h>

namespace spotweld::ir::text {
namespace {

constexpr std::size_t kReach = 80;  // How many bytes of a long line to show on each side.

bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }
std::size_t width(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string_view line_before(std::string_view source, std::size_t offset) {
  const std::string_view before = source.substr(0, offset);
  return before.substr(before.rfind('\n') + 1);
}

}  // namespace

std::string position_of(std::string_view source, std::size_t offset) {
  return fmt::format("line {}, column {}", std::ranges::count(source.substr(0, offset), '\n') + 1,
                     width(line_before(source, offset)) + 1);
}

std::string excerpt_at(std::string_view source, std::size_t offset) {
  std::size_t start = offset - std::min(line_before(source, offset).size(), kReach);
  while (start < offset && !starts_character(source[start])) ++start;
  std::size_t end = std::min({source.find_first_of("\r\n", offset), offset + kReach, source.size()});
  while (end < source.size() && !starts_character(source[end])) ++end;
  std::string shown(source.substr(start, end - start));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("\n  {}\n  {}^", shown, std::string(width(source.substr(start, offset - start)), ' '));
}

void fail_at(std::string_view source, std::size_t offset, const std::string& message,
             const std::string& notes) {
  throw Error(ErrorCode::invalid_program, position_of(source, offset),
              message + excerpt_at(source, offset) + notes);
}

}  // namespace spotweld::ir::text

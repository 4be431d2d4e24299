#include "ir/core/spelling.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

namespace spotweld::ir::text {

int precedence(std::string_view symbol) {
  static const std::map<std::string_view, int> kLevels = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {"<=", 7},
      {">", 7},  {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kLevels.find(symbol);
  return found == kLevels.end() ? 0 : found->second;
}

bool is_reserved(std::string_view name) {
  constexpr auto kReserved =
      std::to_array<std::string_view>({"let", "macro", "type", "true", "false", "appender", "merger",
                                       "vecmerger", "dictmerger", "groupmerger"});
  return std::ranges::find(kReserved, name) != kReserved.end();
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (const std::size_t escape = kEscaped.find(c); escape != std::string_view::npos) {
      quoted += {'\\', kEscapeLetters[escape]};
    } else if (c >= ' ' && c <= '~') {
      quoted += c;
    } else {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return quoted + '"';
}

}  // namespace spotweld::ir::text

#include "bindings/cli/json/json_string.h"

#include <algorithm>
#include <stdexcept>

#include <nlohmann/json.hpp>

namespace spotweld::cli {

bool is_json_string(const Type& type) {
  if (type.is(LogicalKind::category)) return is_json_string(type.category_values());
  if (!type.is_logical()) return type.is_string();
  return !type.is(LogicalKind::decimal) && !type.is(LogicalKind::i128) && !type.is(LogicalKind::f16);
}

std::size_t closing_quote(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
  return std::min(at, text.size());
}

std::string take_json_string(std::string_view& rest) try {
  const std::string_view quoted = rest.substr(0, closing_quote(rest, 0) + 1);
  rest.remove_prefix(quoted.size());
  return nlohmann::json::parse(quoted).get<std::string>();
} catch (const nlohmann::json::parse_error& error) {
  // Before the cause comes a position, and after it the string's bytes as they are.
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find(" - ") + 3);
  throw std::invalid_argument(std::string(cause.substr(0, cause.find("; last read"))));
}

void append_json_string(std::string& json, std::string_view text) {
  // The library takes longer to set up than most strings take to copy.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    json.append(1, '"').append(text).append(1, '"');
  } else {
    json +=
        nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace spotweld::cli

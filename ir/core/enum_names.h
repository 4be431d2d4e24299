#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace spotweld::ir {

/// The enumerator that has `name`, given an array with the name of each.
template <class Enum>
std::optional<Enum> find_in(const auto& names, std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace spotweld::ir

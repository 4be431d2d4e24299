#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spotweld::cli {

/// A matrix's rows or its columns. Their ids are the input's names, or else the numbers from 1.
struct Axis {
  std::string_view noun;          ///< "row" or "column".
  std::string_view option;        ///< The option that lists this axis's ids.
  std::string_view field_option;  ///< The one that names their column.
  std::int64_t size = 0;
  std::vector<std::string> names;

  [[nodiscard]] bool is_named() const { return !names.empty(); }
};

}  // namespace spotweld::cli

#pragma once

// Readers for the values of options. Each throws a `UsageError` that says what it takes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/options.h>

namespace spotweld::cli {

/// A decimal integer from `least` to `most`.
[[nodiscard]] std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// A number of bytes, such as "4096", "4GB" or "1.5 GiB".
[[nodiscard]] std::int64_t parse_size(std::string_view text);

/// Names with commas between them, or none.
[[nodiscard]] std::vector<std::string> parse_names(std::string_view text);

[[nodiscard]] Device parse_device(std::string_view text);
[[nodiscard]] Stage parse_stage(std::string_view text);

/// A path to write to, where "-" is standard output.
[[nodiscard]] std::string parse_output(std::string_view text);

}  // namespace spotweld::cli
